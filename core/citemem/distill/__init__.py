"""Distillation: a model proposes entries, and only those with a true quote are kept."""
