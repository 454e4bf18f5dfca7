"""What every adapter needs beyond `Memory`: scope from a run, and a store that may fail.

An agent's turn must go on whatever happens to memory, so only a doubt about scope raises here.
"""

from __future__ import annotations

import logging
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, TypeVar

from citemem import incoming, scope
from citemem.errors import StoreError
from citemem.memory import Memory
from citemem.model import Message, Scope
from citemem.outbox import Outbox
from citemem.prompt import Prompt
from citemem.repository import repository
from citemem.tools.calls import Call, Reply
from citemem.tools.catalogue import Tool, guidance

if TYPE_CHECKING:
    from citemem.distill.worker import Worker

Model = Callable[[str], str]
K = TypeVar("K")
V = TypeVar("V")
log = logging.getLogger("citemem")


class _Recent(Generic[K, V]):
    """The values that were set most recently."""

    def __init__(self) -> None:
        self._values: OrderedDict[K, V] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        return self._values.get(key)

    def set(self, key: K, value: V) -> V:
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > 1000:
                self._values.popitem(last=False)
        return value


class Host:
    """One for each adapter instance. It is synchronous: async adapters call it in a thread."""

    def __init__(
        self,
        memory: Memory,
        distill_with: Model | None = None,
        *,
        distill_for: Callable[[str], Model | None] | None = None,
    ) -> None:
        """`distill_for` gives each session its own model, or None to leave it for later."""
        self.memory = memory
        self._outbox = Outbox()
        self._directories: _Recent[tuple[str | None, str], Memory] = _Recent()
        self._recalled: _Recent[tuple[Scope, str | None], tuple[object, str]] = _Recent()
        self._unlogged: _Recent[tuple[Scope, str | None], list[Message]] = _Recent()
        self._worker: Worker | None = None
        if distill_with or distill_for:
            from citemem.distill.worker import Worker

            everyone = memory.user is None and not memory.single_user
            model_for = distill_for or (lambda session: distill_with)
            self._worker = Worker(memory.view, model_for, everyone=everyone)

    def tools(self) -> list[Tool]:
        return self.memory.tools()

    def conversation(
        self,
        session: object = None,
        *,
        user: object = None,
        project: object = None,
        directory: str | os.PathLike[str] | None = None,
        remember: bool = True,
    ) -> Conversation:
        """Cheap. Raises `ScopeError` unless the run's user, or the `Memory`, says whose this is."""
        memory = self.memory
        if own := scope.user_of_run(memory.user, user, single_user=memory.single_user):
            memory = memory.scoped(user=own)
        if project is not None:
            memory = memory.scoped(project=scope.label("project", project))
        elif directory is not None and memory.project is None:
            memory = self._in_directory(memory, os.fspath(directory))
        name = None if session is None else scope.label("session", session)
        return Conversation(self, memory, name, remember)

    def flush(self) -> None:
        """Stores the messages that are waiting, and returns once all are distilled."""
        self._outbox.drain(self._stored)
        if self._worker:
            self._worker.flush()

    def close(self) -> None:
        """Stops distilling, without waiting for a model. The next start catches up."""
        self._outbox.drain(self._stored)
        if self._worker:
            self._worker.stop()

    def _stored(self, memory: Memory, session: str, count: int) -> None:
        if self._worker:
            self._worker.notice(memory.view.scope, session, count)

    def _in_directory(self, memory: Memory, directory: str) -> Memory:
        key = memory.user, directory
        try:
            return self._directories.get(key) or self._directories.set(
                key, memory.in_directory(directory)
            )
        except StoreError:
            root, remote = repository(directory)
            return memory.scoped(project=remote or root)


@dataclass(frozen=True)
class Conversation:
    """One session of one user. With no session nothing is logged, and saves are uncited."""

    host: Host
    memory: Memory
    session: str | None
    remember: bool

    def log(self, messages: Iterable[incoming.Incoming], *, history: bool = False) -> None:
        """If the store fails, the messages wait for the next call."""
        if self.session is None or not self.remember:
            return
        drafts = incoming.drafts(self.session, self.memory.project, messages, skip_invalid=True)
        if self.memory.settings.keeps_transcripts:
            self.host._outbox.send(self.memory, self.session, drafts, history, self.host._stored)
        else:
            self._witness(drafts)

    def prompt(self, query: str = "", visible: int | None = None) -> Prompt:
        """The profile is current at each call. Recall is made once for a user turn.

        `visible` is how many of the session's latest messages the model can still see; None is all.
        """
        try:
            if not query or self.session is None:
                return self.memory.prompt(query, session=self.session, visible=visible)
            session, view = self.session, self.memory.view
            last, generation = view.read(lambda r: (r.last(session, "user"), r.generation()))
            # An entry that is forgotten or corrected in mid-turn must leave recall too.
            turn = query, last and last.seq, generation
            if last and (known := self.host._recalled.get(self._key)) and known[0] == turn:
                return replace(self.memory.prompt(), recall=known[1])
            made = self.memory.prompt(query, session=session, visible=visible)
            self.host._recalled.set(self._key, (turn, made.recall))
            return made
        except Exception as error:
            log.warning("Memory could not be read, so this step goes without it: %s", error)
            return Prompt(guidance(self.memory.settings))

    def call(self, name: str, arguments: object) -> Reply:
        unlogged = self.host._unlogged.get(self._key) or []
        if self.session is not None and self.remember:
            unlogged = [
                *unlogged,
                *self.host._outbox.send(self.memory, self.session, [], False, self.host._stored),
            ]
        try:
            return Call(self.memory.view, self.session, self.remember, unlogged).run(
                name, arguments
            )
        except Exception as error:
            log.warning("The %s tool failed: %s", name, error, exc_info=True)
            return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)

    @property
    def _key(self) -> tuple[Scope, str | None]:
        return self.memory.view.scope, self.session

    def _witness(self, drafts: list[Message]) -> None:
        """With no transcript, holds just enough to tell whose word a saved fact is."""
        known = [*(self.host._unlogged.get(self._key) or []), *drafts]
        kept = [[m for m in known if m.role == role][-8:] for role in ("assistant", "tool", "user")]
        self.host._unlogged.set(
            self._key, [replace(m, text=m.text[:8000]) for some in kept for m in some]
        )
