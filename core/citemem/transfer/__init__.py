"""Bringing chats and memories into a store, and taking all of it out again."""

from citemem.transfer.archive import export
from citemem.transfer.importing import import_paths
from citemem.transfer.report import Report

__all__ = ["Report", "export", "import_paths"]
