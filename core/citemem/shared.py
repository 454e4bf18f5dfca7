"""What every view on one opened `Memory`, and every adapter over them, has in common."""

from __future__ import annotations

import logging
import threading
import time
from typing import TYPE_CHECKING

from citemem import erasure
from citemem.errors import StoreError
from citemem.model import Message, Scope
from citemem.outbox import Key, Outbox
from citemem.recent import Recent

if TYPE_CHECKING:
    from citemem.distill.worker import Worker
    from citemem.view import View

_HOUR = 3600


class Shared:
    def __init__(self) -> None:
        self.outbox = Outbox()
        self.directories: Recent[tuple[str | None, str], Scope] = Recent()
        self.recalled: Recent[Key, tuple[object, str]] = Recent()
        self.unlogged: Recent[Key, list[Message]] = Recent()
        self._sweeps: dict[str | None, float] = {}
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def worker(self, view: View) -> Worker:
        from citemem.distill.worker import Worker

        with self._lock:
            self._worker = self._worker or Worker(view)
            return self._worker

    def sweep(self, view: View) -> None:
        """Applies `keep_days`: at a user's first call, and then hourly."""
        if view.settings.keep_days and time.time() >= self._sweeps.get(view.scope.user, 0):
            self._sweeps[view.scope.user] = time.time() + _HOUR
            try:
                erasure.expire(view)
            except StoreError as error:
                logging.getLogger("citemem").warning("Old messages were not dropped: %s", error)

    def erased(self, user: str | None, session: str | None = None) -> None:
        self.outbox.discard(user, session)
        self.recalled, self.unlogged = Recent(), Recent()

    def close(self) -> None:
        self.outbox.drain()
        if self._worker:
            self._worker.drop()
