"""Entries and messages as text, within budgets."""
