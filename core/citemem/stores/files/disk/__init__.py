"""Where the files are, and writing them safely."""
