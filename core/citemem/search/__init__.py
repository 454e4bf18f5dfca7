"""Finding entries and messages."""
