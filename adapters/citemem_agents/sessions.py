"""The sessions that the hooks have seen, and how far each one's transcript is logged."""

from __future__ import annotations

import logging
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from citemem import Error, Memory, transfer
from citemem_agents import local_files, switch
from citemem_agents.setup import Setup

log = logging.getLogger("citemem")
_MOST_PROBLEMS = 3
_KEPT_SECONDS = 90 * 24 * 3600


@dataclass
class Session:
    client: str
    id: str
    directory: str
    """Where it started. An agent that changes directory stays in its project."""
    transcript: str | None = None
    offset: int = 0
    undistilled: int = 0
    """Messages logged since distillation was last started."""
    visible: int | None = None
    """Messages logged since the last compaction, if there was one. Recall covers the rest."""
    was_off: bool = False
    parent: str | None = None
    """For a subagent, the name of the session that it works for."""

    @property
    def name(self) -> str:
        """As `citemem import` names it."""
        return f"{self.client}:{self.id}"

    @property
    def size(self) -> int:
        """Of the transcript, which a client makes late, or for some sessions never."""
        try:
            return os.path.getsize(self.transcript or "")
        except (FileNotFoundError, NotADirectoryError):
            return 0


class Sessions:
    """One small file for each session, so that hooks that run at once need no lock.

    A lost update costs only a second reading, since messages are known by their ids.
    """

    def __init__(self, setup: Setup) -> None:
        self._folder = setup.folder / "sessions"

    def get(self, client: str, id: str) -> Session | None:
        return _read(self._path(client, id))

    def save(self, session: Session) -> None:
        try:
            local_files.write(self._path(session.client, session.id), vars(session))
        except OSError as error:  # on Windows, another process may be reading it
            log.warning("The offset of %s could not be saved: %s", session.name, error)

    def recent(self, count: int) -> list[Session]:
        """The most recently active first. Those long idle are dropped."""
        times = {}
        for path in self._folder.glob("[!.]*.json"):
            with suppress(FileNotFoundError):
                times[path] = path.stat().st_mtime
                if times[path] < time.time() - _KEPT_SECONDS:
                    path.unlink()
        newest = sorted(times, key=times.__getitem__, reverse=True)[:count]
        return list(filter(None, map(_read, newest)))

    def skip_to_end(self, session: Session) -> None:
        """What is said while memory is off is not logged later either."""
        session.offset, session.was_off = session.size, True
        self.save(session)

    def catch_up(self, store: Memory, session: Session) -> Memory | None:
        """Logs what is new. Returns the session's view of the store, or None if memory is off."""
        memory = store.in_directory(session.directory)
        if switch.is_off(session.directory, memory.project):
            self.skip_to_end(session)
            return None
        if session.was_off:
            session.offset, session.was_off = session.size, False
            self.save(session)
        try:
            self._log(memory, session)
        except (OSError, Error) as error:  # the model can still be given what memory has
            log.warning("The transcript of %s could not be logged: %s", session.name, error)
        return memory

    def _log(self, memory: Memory, session: Session) -> None:
        if not session.transcript or session.size in (0, session.offset):
            return
        for step in transfer.follow(memory, session.client, session.transcript, session.offset):
            session.offset = step.offset
            if not session.parent:  # a subagent's report is distilled with its parent's session
                session.undistilled += step.messages
            if session.visible is not None:
                session.visible += step.messages
            self.save(session)
            for problem in step.problems[:_MOST_PROBLEMS]:
                log.warning("Not logged: %s", problem)

    def _path(self, client: str, id: str) -> Path:
        plain = re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{ord(match[0]):x}_", id)
        return self._folder / f"{client}.{plain}.json"


def _read(path: Path) -> Session | None:
    try:
        return Session(**local_files.read(path))
    except (ValueError, TypeError):  # absent, or damaged and so to be made anew
        return None
