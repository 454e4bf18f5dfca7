"""Ranking by meaning, with an embedder."""
