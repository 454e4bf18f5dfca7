"""citemem's benchmarks. docs/benchmarks.md has the commands, the method and the results."""
