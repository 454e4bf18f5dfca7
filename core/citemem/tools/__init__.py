"""The tools that a model can call, once for all hosts."""
