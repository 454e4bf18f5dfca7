"""Fits the ranker's weights and the recall gate's, on labelled conversations."""
