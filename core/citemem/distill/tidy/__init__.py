"""Passes over saved entries, for those that repeat or contradict each other."""
