"""What every view on one opened `Memory`, and every adapter over them, has in common."""

from __future__ import annotations

import logging
import threading
import time
from typing import TYPE_CHECKING

from citemem.entries.retention import expire
from citemem.errors import StoreError
from citemem.lru import Recent
from citemem.model.message import Message
from citemem.model.scope import Scope, SessionKey
from citemem.runtime.retry_queue import Outbox

if TYPE_CHECKING:
    from citemem.distill.worker import Worker
    from citemem.scoped_store import ScopedStore

_HOUR = 3600


class RuntimeState:
    def __init__(self) -> None:
        self.outbox = Outbox()
        self.directories: Recent[tuple[str | None, str], Scope] = Recent()
        self.recalled: Recent[SessionKey, tuple[object, str]] = Recent()
        self.unlogged: Recent[SessionKey, list[Message]] = Recent()
        self._sweeps: dict[str | None, float] = {}
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def worker(self, view: ScopedStore) -> Worker:
        from citemem.distill.worker import Worker

        with self._lock:
            self._worker = self._worker or Worker(view)
            return self._worker

    def sweep(self, view: ScopedStore) -> None:
        """Applies `keep_days`: at a user's first call, and then hourly."""
        if view.settings.keep_days and time.time() >= self._sweeps.get(view.scope.user, 0):
            self._sweeps[view.scope.user] = time.time() + _HOUR
            try:
                expire(view)
            except StoreError as error:
                logging.getLogger("citemem").warning("Old messages were not dropped: %s", error)

    def erased(self, user: str | None, session: str | None = None) -> None:
        self.outbox.discard(user, session)
        self.recalled, self.unlogged = Recent(), Recent()

    def close(self) -> None:
        self.outbox.drain()
        if self._worker:
            self._worker.drop()
