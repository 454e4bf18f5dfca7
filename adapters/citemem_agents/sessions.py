"""The sessions that the hooks have seen, and how far each one's transcript is logged."""

from __future__ import annotations

import logging
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from citemem import Memory, transfer
from citemem_agents import local_files, switch
from citemem_agents.setup import Setup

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

    @property
    def name(self) -> str:
        """As `citemem import` names it."""
        return f"{self.client}:{self.id}"

    @property
    def size(self) -> int:
        """Of the transcript, which a client makes late, or for some sessions never."""
        try:
            return os.path.getsize(self.transcript or "")
        except FileNotFoundError:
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
        local_files.write(self._path(session.client, session.id), vars(session))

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
        if session.transcript and session.size not in (0, session.offset):
            new = transfer.follow(memory, session.client, session.transcript, session.offset)
            for session.offset, messages, problems in new:
                session.undistilled += messages
                if session.visible is not None:
                    session.visible += messages
                self.save(session)
                for problem in problems[:3]:
                    logging.getLogger("citemem").warning("Not logged: %s", problem)
        return memory

    def _path(self, client: str, id: str) -> Path:
        plain = re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{ord(match[0]):x}_", id)
        return self._folder / f"{client}.{plain}.json"


def _read(path: Path) -> Session | None:
    try:
        return Session(**local_files.read(path))
    except (ValueError, TypeError):  # absent, or damaged and so to be made anew
        return None
