"""Messages on their way to a store that may be failing."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from citemem import limits, transcript
from citemem.model import Message, Scope

if TYPE_CHECKING:
    from citemem.memory import Memory

log = logging.getLogger("citemem")
Stored = Callable[["Memory", str, int], None]
"""Told how many messages a session gained."""


class _Batch(NamedTuple):
    memory: Memory
    drafts: list[Message]
    history: bool


class Outbox:
    def __init__(self) -> None:
        self._waiting: dict[tuple[Scope, str], list[_Batch]] = {}
        self._lock = threading.Lock()

    def send(
        self, memory: Memory, session: str, drafts: list[Message], history: bool, stored: Stored
    ) -> list[Message]:
        """Stores the drafts after the session's earlier ones. Returns those that still wait."""
        key = memory.view.scope, session
        left = self._deliver(key, [_Batch(memory, drafts, history)] if drafts else [], stored)
        if drafts and not left:
            self.drain(stored)
        return [draft for batch in left for draft in batch.drafts]

    def drain(self, stored: Stored) -> None:
        for key in list(self._waiting):
            if self._deliver(key, [], stored):
                return

    def _deliver(self, key: tuple[Scope, str], new: list[_Batch], stored: Stored) -> list[_Batch]:
        with self._lock:
            batches = self._waiting.pop(key, []) + new
        while batches:
            memory, drafts, history = batches[0]
            try:
                added = transcript.log(memory.swept(), key[1], drafts, history=history)
            except Exception as error:
                log.warning("Messages could not be stored, and wait for the next turn: %s", error)
                self._keep(key, batches)
                break
            stored(memory, key[1], len(added))
            del batches[0]
        return batches

    def _keep(self, key: tuple[Scope, str], batches: list[_Batch]) -> None:
        with self._lock:
            self._waiting[key] = batches + self._waiting.pop(key, [])
            excess = sum(len(batch.drafts) for some in self._waiting.values() for batch in some)
            excess -= limits.WAITING_MESSAGES
            if excess > 0:
                log.warning("Too many messages are waiting, so the oldest %d are dropped.", excess)
            while excess > 0:
                oldest, some = next(iter(self._waiting.items()))
                rest = some[0]._replace(drafts=some[0].drafts[excess:])
                excess -= len(some[0].drafts)
                some[:1] = [rest] if rest.drafts else []
                if not some:
                    del self._waiting[oldest]
