"""The file formats, as pure functions of text."""
