"""The tests that every host must pass. `citemem.testing.plugin` runs each on each driver."""
