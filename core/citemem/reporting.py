"""Making events, and handing them to `on_event` once no store's job is running."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from citemem.events import Action, Event, Step, Via
    from citemem.model.entry import Entry, Hit
    from citemem.model.scope import Scope

T = TypeVar("T")
_held: ContextVar[list[Callable[[], None]] | None] = ContextVar("held", default=None)
"""Inside a store's job, the events that wait for its end."""
_in_handler = ContextVar("in_handler", default=False)
"""What a handler does with memory makes no events, or each could lead to another for ever."""


class Reporter:
    """Make it when the work starts, since its events are timed from then."""

    def __init__(
        self, handler: Callable[[Event], object] | None, scope: Scope, session: str | None
    ) -> None:
        self._handler, self._scope, self._session = handler, scope, session
        self._started = time.time()

    def recall(self, via: Via, found: Iterable[Hit]) -> None:
        if self._handler:
            ids = list(map(id_in_events, found))
            self._send("RecallEvent", via=via, ids=ids, count=len(ids))

    def saves(self, entries: Iterable[Entry]) -> None:
        if not self._handler:
            return
        for entry in entries:
            self._send(
                "SaveEvent",
                project=entry.project,
                session=entry.citations[-1].session if entry.citations else None,
                id=id_in_events(entry),
                entry_kind=entry.kind,
                rev=entry.rev,
                standing=entry.standing,
            )

    def removal(self, action: Action, ids: list[str], entries: int, messages: int) -> None:
        self._send("RemovalEvent", action=action, ids=ids, entries=entries, messages=messages)

    def refusal(self, via: Literal["tool", "pass"], reason: str) -> None:
        """`reason` must be a fixed phrase."""
        self._send("RefusalEvent", via=via, reason=reason)

    def distilled(self, **counts: int | str | None) -> None:
        self._send("PassEvent", **counts)

    def outage(self, step: Step, error: BaseException) -> None:
        self._send("OutageEvent", step=step, error=type(error).__name__)

    def _send(self, class_name: str, **fields: Any) -> None:
        if self._handler is None or _in_handler.get():
            return
        from citemem import events  # a hook has no handler, and must start quickly

        common = {
            "user": self._scope.user,
            "project": self._scope.project,
            "session": self._session,
            "started": self._started,
        }
        handler, event_class = self._handler, getattr(events, class_name)

        def send() -> None:
            seconds = max(time.time() - self._started, 0.0)
            _deliver(handler, event_class(**common | fields, seconds=seconds))

        _when_free(send)


def holding_events(run: Callable[[Callable[..., T]], T], job: Callable[..., T]) -> T:
    """Runs a job by `run`, which may do so more than once, and then sends the last run's events."""
    held: list[Callable[[], None]] = []

    def holding(*arguments: object) -> T:
        held.clear()
        token = _held.set(held)
        try:
            return job(*arguments)
        finally:
            _held.reset(token)

    result = run(holding)
    for send in held:
        _when_free(send)
    return result


def _when_free(send: Callable[[], None]) -> None:
    if (held := _held.get()) is None:
        send()
    else:
        held.append(send)


def _deliver(handler: Callable[[Event], object], event: Event) -> None:
    token = _in_handler.set(True)
    try:
        handler(event)
    except Exception:
        logging.getLogger("citemem").warning("Your on_event function raised.", exc_info=True)
    finally:
        _in_handler.reset(token)


def id_in_events(hit: Hit) -> str:
    """A note's id is its name, which is text. Its `key` is a hash."""
    if hit.kind == "message":
        return hit.ref
    return hit.key if hit.kind == "note" else hit.id
