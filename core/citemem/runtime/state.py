"""What every view on one opened `Memory`, and every adapter over them, has in common."""

from __future__ import annotations

import logging
import os
import time
from typing import TYPE_CHECKING

from citemem import forks
from citemem.errors import StoreError
from citemem.lru import LRU
from citemem.model.link import UNSWEPT
from citemem.model.scope import Scope, SessionKey
from citemem.runtime.live_session import LiveSession
from citemem.runtime.retry_queue import RetryQueue
from citemem.tools import schemas

if TYPE_CHECKING:
    from citemem.distill.worker import Worker
    from citemem.scoped_store import ScopedStore
    from citemem.transcripts.history import History

_HOUR = 3600


class RuntimeState:
    def __init__(self) -> None:
        self.retry_queue = RetryQueue()
        self.withheld: LRU[tuple[str | None, str], bool] = LRU(10_000)
        """By user, the hashes of turns that were not to be remembered."""
        self.unchecked: LRU[tuple[str | None, str], str] = LRU(10_000)
        """By user and a question's hash, the run whose guards have not let it through."""
        self.claims: LRU[str, list[tuple[str, str]]] = LRU(10_000)
        """By session name, the claims that could not be stored, or must not be."""
        self.histories: LRU[tuple[str | None, str | None], History] = LRU(32)
        """By user and session, the last history that a host sent. The next is much like it."""
        self._sessions: LRU[SessionKey, LiveSession] = LRU()
        self._next_sweeps: dict[tuple[str | None, bool], float] = {}
        self._worker: Worker | None = None
        self._worker_process = 0
        """A forked child has none of its parent's threads, so it makes its own worker."""
        self._lock = forks.thread_lock()

    def live(self, store: ScopedStore, session: str | None) -> LiveSession:
        key = Scope(store.scope.user, store.scope.project), session
        with self._lock:
            live = self._sessions.get(key) or self._sessions.set(key, LiveSession())
        live.calls.own = schemas.names(store.settings)
        return live

    def worker(self, store: ScopedStore) -> Worker:
        from citemem.distill.worker import Worker

        with self._lock:
            if self._worker is None or self._worker_process != os.getpid():
                self._worker, self._worker_process = Worker(store), os.getpid()
            return self._worker

    def sweep(self, store: ScopedStore) -> None:
        """At a user's first call, and then hourly: applies `keep_days`, and hides old echoes."""
        key = store.scope.user, bool(store.settings.keep_days)
        if time.time() < self._next_sweeps.get(key, 0):
            return
        self._next_sweeps[key] = time.time() + _HOUR
        try:
            if store.read(lambda reader: reader.watching([UNSWEPT], 1)):
                from citemem.hiding import inherited

                store.whole_user().write(inherited.sweep)
            if store.settings.keep_days:
                from citemem.entries.retention import expire

                expire(store)
        except StoreError as error:
            logging.getLogger("citemem").warning("Old messages were not swept: %s", error)

    def erased(self, user: str | None, session: str | None = None) -> None:
        self.retry_queue.discard(user, session)
        self.histories.discard(lambda key: key[0] == user)
        self._sessions.discard(lambda key: key[0].user == user and session in (None, key[1]))

    def close(self) -> None:
        self.retry_queue.drain()
        if self._worker and self._worker_process == os.getpid():
            self._worker.drop()
