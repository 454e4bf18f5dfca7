"""Messages on their way to a store that may be failing."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from citemem import forks, limits
from citemem.model.message import Message

log = logging.getLogger("citemem")
_Key = tuple[str | None, str | None]
"""A user and a session. Not the project: a failing store cannot say which a directory's is."""


class Batch(NamedTuple):
    drafts: list[Message]
    write: Callable[[list[Message]], None]


class RetryQueue:
    def __init__(self) -> None:
        self._waiting: dict[_Key, list[Batch]] = {}
        self._lock = forks.thread_lock()

    def send(self, user: str | None, session: str | None, *new: Batch) -> list[Message]:
        """Stores the session's earlier batches and then these. Returns what still waits."""
        key = user, session
        with self._lock:
            batches = [*self._waiting.pop(key, []), *new]
        while batches:
            try:
                batches[0].write(batches[0].drafts)
            except Exception as error:
                log.warning("Messages could not be stored, and wait for the next turn: %s", error)
                self._keep(key, batches)
                break
            del batches[0]
        return [draft for batch in batches for draft in batch.drafts]

    def drain(self) -> None:
        """Tries each session that waits, until one fails: a failure can take a long time."""
        for key in list(self._waiting):
            if self.send(*key):
                return

    def discard(self, user: str | None, session: str | None = None) -> None:
        """What waits for a session or user that was erased must not arrive afterwards."""
        with self._lock:
            for key in list(self._waiting):
                if key[0] == user and session in (None, key[1]):
                    del self._waiting[key]

    def _keep(self, key: _Key, batches: list[Batch]) -> None:
        with self._lock:
            self._waiting[key] = batches + self._waiting.pop(key, [])
            excess = sum(len(batch.drafts) for kept in self._waiting.values() for batch in kept)
            excess -= limits.WAITING_MESSAGES
            if excess > 0:
                log.warning("Too many messages are waiting, so the oldest %d are dropped.", excess)
            while excess > 0:
                oldest, kept = next(iter(self._waiting.items()))
                rest = kept[0]._replace(drafts=kept[0].drafts[excess:])
                excess -= len(kept[0].drafts)
                kept[:1] = [rest] if rest.drafts else []
                if not kept:
                    del self._waiting[oldest]
