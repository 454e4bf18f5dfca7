"""Adding what was read to a store."""
