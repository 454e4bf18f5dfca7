"""Shared spaces: opening those that the settings name, and publishing to them."""
