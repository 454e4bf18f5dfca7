"""Bringing chats and memories into a store, and taking all of it out again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from citemem.transfer.chat import DISTILLING_FOLDER, Chat
from citemem.transfer.report import Report

if TYPE_CHECKING:
    from citemem.transfer.archive import export
    from citemem.transfer.following import follow, typed_words
    from citemem.transfer.importing import import_paths
    from citemem.transfer.sources.host_logs import LogSource
    from citemem.transfer.sources.session_files import questions_and_answers

# A hook needs only `follow`, and must start quickly, so each is imported on first use.
_LAZY = {
    "LogSource": "sources.host_logs",
    "export": "archive",
    "follow": "following",
    "import_paths": "importing",
    "questions_and_answers": "sources.session_files",
    "typed_words": "following",
}

__all__ = [
    "DISTILLING_FOLDER",
    "Chat",
    "LogSource",
    "Report",
    "export",
    "follow",
    "import_paths",
    "questions_and_answers",
    "typed_words",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'citemem.transfer' has no attribute {name!r}")
    return getattr(import_module(f"citemem.transfer.{_LAZY[name]}"), name)
