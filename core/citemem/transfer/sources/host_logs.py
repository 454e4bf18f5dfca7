"""How an adapter teaches `import_paths` to read its host's own session logs."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol, runtime_checkable

from citemem.model.citation import Citation
from citemem.transfer.chat import Chat


@runtime_checkable
class LogSource(Protocol):
    """An object, or a module, that reads one host's logs. Pipes and archives do not reach it."""

    def is_log(self, path: Path) -> bool:
        """Asked of every file, so it should look only at the start."""

    def is_outdated(self, path: Path) -> bool:
        """Whether a log that was found in a folder has a newer copy, and is to be skipped."""

    def read_chat(self, path: Path) -> Chat:
        """Raises `InvalidInput` if the log is damaged."""

    def cited_ids(self, note: Path, citation: Citation) -> Collection[str]:
        """The ids of the messages that a note's file cites by their place in the host's log."""
