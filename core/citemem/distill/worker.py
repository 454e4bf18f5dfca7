"""Distilling in the background. The thread exists only while something is waiting for it."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from citemem.distill import cursors
from citemem.distill.passes import Model, passes
from citemem.model import Scope
from citemem.view import View

log = logging.getLogger("citemem")
_Key = tuple[str | None, str | None]
"""A user, and one session, or None for all that an earlier process left."""


@dataclass
class _Waiting:
    due: float
    messages: int = 0
    retry: bool = False
    """It failed, or another process has it: `flush` does not wait for it."""


class Worker:
    def __init__(
        self, view: View, model_for: Callable[[str], Model | None], *, everyone: bool
    ) -> None:
        """It starts by catching up: with `everyone`, for each named user of the store."""
        self._view, self._model_for, self._everyone = view, model_for, everyone
        self._changed = threading.Condition()
        self._waiting: dict[_Key, _Waiting] = {(view.scope.user, None): _Waiting(0)}
        self._thread: threading.Thread | None = None
        self._busy = self._stopped = False
        with self._changed:
            self._wake()

    def notice(self, scope: Scope, session: str, count: int) -> None:
        """A session gained messages. It is distilled once it is idle, or has enough of them."""
        if not count:
            return
        settings = self._view.settings
        with self._changed:
            waiting = self._waiting.setdefault((scope.user, session), _Waiting(0))
            waiting.messages, waiting.retry = waiting.messages + count, False
            enough = waiting.messages >= settings.distill_after_messages
            waiting.due = 0 if enough else time.time() + settings.distill_idle_seconds
            self._wake()

    def flush(self) -> None:
        """Returns once every session with new messages has had its pass."""
        with self._changed:
            while not self._stopped:
                wanted = [waiting for waiting in self._waiting.values() if not waiting.retry]
                if not wanted and not self._busy:
                    return
                for waiting in wanted:
                    waiting.due = 0
                self._wake()
                self._changed.wait(1)

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _wake(self) -> None:
        if self._stopped or (self._thread and self._thread.is_alive()):
            self._changed.notify_all()
            return
        # A daemon, since the cursor is durable and nobody should wait on a model to exit.
        self._busy = False
        self._thread = threading.Thread(target=self._run, name="citemem-distill", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        while key := self._take():
            try:
                self._work(*key)
            except Exception as error:
                log.warning("Distillation stopped, and will be tried again: %s", error)
                self._retry(key, time.time() + cursors.FIRST_WAIT * 10)

    def _take(self) -> _Key | None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            while self._waiting and not self._stopped:
                key = min(self._waiting, key=lambda key: self._waiting[key].due)
                if (wait := self._waiting[key].due - time.time()) <= 0:
                    del self._waiting[key]
                    self._busy = True
                    return key
                self._changed.wait(min(wait, 3600))
            self._thread = None
            return None

    def _work(self, user: str | None, name: str | None) -> None:
        if self._everyone and user is None:
            users = self._view.store.users()
            with self._changed:
                self._waiting |= {(each, None): _Waiting(0) for each in users}
            return
        # A run may name another project than the Memory's, so only catching up keeps to that.
        own = self._view.scope.project
        view = replace(
            self._view, scope=Scope(user, own, every_project=not own or name is not None)
        )
        for session, _ in view.read(lambda reader: cursors.pending(reader, name)):
            with self._changed:
                if self._stopped or (name is None and (user, session.id) in self._waiting):
                    continue  # it is in use here, and has its own time
            if not (model := self._model_for(session.id)):
                continue
            for _ in passes(view, model, session, patient=True):
                if self._stopped:
                    return
            left = view.read(partial(cursors.read, session=session.id, project=session.project))
            if left.done < session.last_seq and not left.given_up:
                later = left.retry_at if left.failures else time.time() + cursors.FIRST_WAIT
                self._retry((user, session.id), max(later, time.time() + cursors.FIRST_WAIT / 30))

    def _retry(self, key: _Key, due: float) -> None:
        with self._changed:
            self._waiting.setdefault(key, _Waiting(due, retry=True))
