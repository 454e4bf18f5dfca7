"""Functions of text that know nothing of memory."""
