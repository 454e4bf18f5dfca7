"""Bringing chats and memories into a store, and taking all of it out again."""

from citemem.transfer.archive import export
from citemem.transfer.chat import Chat
from citemem.transfer.importing import import_paths
from citemem.transfer.report import Report
from citemem.transfer.sources.host_logs import LogSource

__all__ = ["Chat", "LogSource", "Report", "export", "import_paths"]
