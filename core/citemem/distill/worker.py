"""Distilling in the background. The thread exists only while something is waiting for it."""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import Context
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from citemem.distill import cursors
from citemem.distill.completion import Completion
from citemem.distill.run import passes
from citemem.index.document import prose_and_traffic
from citemem.model.message import Message
from citemem.model.scope import Scope
from citemem.reporting import Reporter
from citemem.scoped_store import ScopedStore
from citemem.settings import Settings

log = logging.getLogger("citemem")
ModelFor = Callable[[str], Completion | None]
"""The model for a session, or None to leave that session for later."""
_Key = tuple[Scope, str | None]
"""A scope and one session, or None for all its undistilled sessions."""
EVERYONE = Scope(user="", every_project=True)
"""Stands for the scopes of all users."""


class Distiller(NamedTuple):
    """One host's way to distil. Hosts that share a `Memory` may have views with other settings."""

    model_for: ModelFor
    settings: Settings


@dataclass
class _Scheduled:
    distiller: Distiller
    due: float = 0
    """When to distil it, in seconds since the epoch."""
    messages: int = 0
    retry: bool = False
    """Set if its pass failed or another process holds its lease. `flush` does not wait for it."""


class Worker:
    """One for each opened `Memory`, whatever the number of users and adapters."""

    def __init__(self, store: ScopedStore) -> None:
        self._store = store
        self._changed = threading.Condition()
        self._scheduled: dict[_Key, _Scheduled] = {}
        self._caught_up: set[Scope] = set()
        self._running: _Key | None = None
        self._thread: threading.Thread | None = None

    def catch_up(self, scope: Scope, distiller: Distiller, *, again: bool = False) -> None:
        """Distils what an earlier process left. Once for a scope, unless asked `again`."""
        with self._changed:
            if again or scope not in self._caught_up:
                self._caught_up.add(scope)
                self._scheduled[scope, None] = _Scheduled(distiller)
                self._wake()

    def notice(self, scope: Scope, session: str, new: list[Message], distiller: Distiller) -> None:
        """Schedules a session with new messages: now if enough have prose, else when it is idle."""
        count = sum(bool(prose_and_traffic(message)[0]) for message in new)
        settings, key = distiller.settings, (Scope(scope.user, scope.project), session)
        with self._changed:
            count += self._scheduled[key].messages if key in self._scheduled else 0
            enough = count >= settings.distill_after_messages
            due = 0 if enough else time.time() + settings.distill_idle_seconds
            self._scheduled[key] = _Scheduled(distiller, due, count)
            self._wake()

    def flush(self, user: str | None) -> None:
        """Returns once each waiting session, of this user if one is named, has had its pass."""

        def wanted(key: _Key | None) -> bool:
            return key is not None and user in (None, key[0].user)

        with self._changed:
            while True:
                ready = [w for key, w in self._scheduled.items() if wanted(key) and not w.retry]
                if not ready and not wanted(self._running):
                    return
                for waiting in ready:
                    waiting.due = 0
                self._wake()
                self._changed.wait(1)

    def drop(self, model_for: ModelFor | None = None) -> None:
        """Cancels the work scheduled with `model_for`, or all work. The next start catches up."""
        with self._changed:
            kept = self._scheduled.items() if model_for else ()
            self._scheduled = {key: w for key, w in kept if w.distiller.model_for != model_for}
            self._caught_up.clear()
            self._changed.notify_all()

    def _wake(self) -> None:
        if self._thread and self._thread.is_alive():
            self._changed.notify_all()
            return
        # A daemon, since the cursor is durable and nobody should wait on a model to exit.
        self._running = None
        # An empty context has none of a run's callbacks, so no token reaches the run's stream.
        run = partial(Context().run, self._run)
        self._thread = threading.Thread(target=run, name="citemem-distill", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        while work := self._wait_for_due_work():
            try:
                self._distill(*work)
            except Exception as error:
                log.warning("Distillation stopped, and will be tried again: %s", error)
                (scope, session), distiller = work
                Reporter(distiller.settings.on_event, scope, session).outage("distill", error)
                self._retry(*work, time.time() + cursors.FIRST_WAIT * 10)

    def _wait_for_due_work(self) -> tuple[_Key, Distiller] | None:
        with self._changed:
            self._running = None
            self._changed.notify_all()
            while self._scheduled:
                key = min(self._scheduled, key=lambda key: self._scheduled[key].due)
                if (wait := self._scheduled[key].due - time.time()) <= 0:
                    self._running = key
                    return key, self._scheduled.pop(key).distiller
                self._changed.wait(min(wait, 3600))
            self._thread = None
            return None

    def _distill(self, key: _Key, distiller: Distiller) -> None:
        scope, name = key
        if scope.user == EVERYONE.user:
            for user in self._store.backend.users():
                self.catch_up(replace(scope, user=user), distiller, again=True)
            return
        store = replace(self._store, scope=scope, settings=distiller.settings)
        for session, _ in store.read(partial(cursors.pending, only=name)):
            session_key = Scope(scope.user, session.project), session.id
            # Catching up skips a session that is already scheduled, perhaps with another model.
            if name is None and session_key in self._scheduled:
                continue
            if not (model := distiller.model_for(session.id)):
                continue
            for _ in passes(store, model, session, respect_backoff=True):
                if not distiller.model_for(session.id):
                    return
            cursor = store.read(partial(cursors.read, session=session.id, project=session.project))
            if cursor.done < session.last_seq and not cursor.given_up:
                soon = time.time() + cursors.FIRST_WAIT
                self._retry(session_key, distiller, cursor.retry_at if not cursor.is_due else soon)

    def _retry(self, key: _Key, distiller: Distiller, due: float) -> None:
        with self._changed:
            self._scheduled.setdefault(key, _Scheduled(distiller, due, retry=True))
