"""The SQLite index that mirrors the files."""
