"""Ranking by words, with no model."""
