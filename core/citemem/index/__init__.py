"""What the stores index and search looks up: terms, documents and keys."""
