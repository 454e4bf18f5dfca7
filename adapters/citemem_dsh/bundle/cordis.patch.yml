# A user's `config` replaces this row's whole config, so the defaults are in the code.
- insert:
    - id: citemem
      name: citemem-dsh
