"""What every adapter needs beyond `Memory`: scope from a run, and a store that may fail.

An agent's turn must go on whatever happens to memory, so only a doubt about scope raises here.
"""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from citemem import incoming, scope, transcript
from citemem.errors import InvalidInput, StoreError
from citemem.memory import Memory
from citemem.model import Message, Model, Scope
from citemem.outbox import Batch, Key
from citemem.prompt import Prompt, prompt
from citemem.repository import repository
from citemem.tools.calls import Call, Reply
from citemem.tools.catalogue import Tool, guidance

log = logging.getLogger("citemem")


class Host:
    """An adapter's way in. It is synchronous: async adapters call it in a thread.

    It is cheap to make and safe to drop: waiting messages and the distilling thread belong to the
    opened `Memory`, and serve all its views.
    """

    def __init__(
        self,
        memory: Memory,
        distill_with: Model | None = None,
        *,
        distill_for: Callable[[str], Model | None] | None = None,
    ) -> None:
        """`distill_for` gives each session its own model, or None to leave it for later."""
        if not isinstance(memory, Memory):  # frameworks have a Memory too
            raise InvalidInput(f"memory must be a citemem.Memory; got {type(memory).__name__}.")
        self.memory = memory
        self._models = distill_for or (distill_with and (lambda session: distill_with))
        self._catch_up(again=False)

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
    ) -> "Conversation":
        """Cheap. Raises `ScopeError` unless the run's user, or the `Memory`, says whose this is."""
        if not isinstance(remember, bool):  # "false", from a query string, would count as true
            raise InvalidInput(f"remember must be True or False; got {remember!r:.60}.")
        memory = self.memory
        if own := scope.user_of_run(memory.user, user, single_user=memory.single_user):
            memory = memory.scoped(user=own)
        if project is not None:
            memory = memory.scoped(project=scope.label("project", project))
        elif directory is not None and memory.project is None:
            try:
                memory = memory.in_directory(directory)
            except StoreError:
                root, remote = repository(directory)
                memory = memory.scoped(project=remote or root)
        name = None if session is None else scope.label("session", session)
        return Conversation(self, memory, name, remember)

    def flush(self) -> None:
        """Stores the messages that are waiting, and returns once all are distilled."""
        self.memory.shared.outbox.drain()
        if self._models:
            self._catch_up(again=True)
            self.memory.shared.worker(self.memory.view).flush(self.memory.user)

    def close(self) -> None:
        """Stops distilling, without waiting for a model. The next start catches up."""
        self.memory.shared.outbox.drain()
        if self._models:
            self._models = None
            self.memory.shared.worker(self.memory.view).drop(self._model_for)

    def gained(self, memory: Memory, session: str, count: int) -> None:
        """Tells the distiller that a session has new messages."""
        if self._models and count:
            worker = memory.shared.worker(memory.view)
            worker.notice(memory.view.scope, session, count, self._model_for)
            if memory.user != self.memory.user:
                worker.catch_up(self._reach(memory.user), self._model_for)

    def _catch_up(self, *, again: bool) -> None:
        if self._models:
            from citemem.distill.worker import EVERYONE

            memory = self.memory
            user = memory.user if memory.user or memory.single_user else EVERYONE.user
            memory.shared.worker(memory.view).catch_up(
                self._reach(user), self._model_for, again=again
            )

    def _reach(self, user: str | None) -> Scope:
        """A `Memory` with no project takes its projects from the runs, so all are its to distil."""
        return Scope(user, self.memory.project, every_project=self.memory.project is None)

    def _model_for(self, session: str) -> Model | None:
        return self._models(session) if self._models else None


@dataclass(frozen=True)
class Conversation:
    """One session of one user. With no session nothing is logged, and saves are uncited."""

    host: Host
    memory: Memory
    session: str | None
    remember: bool

    def log(self, messages: Iterable[incoming.Incoming], *, history: bool = False) -> None:
        """If the store fails, the messages wait for the next call."""
        memory, session = self.memory, self.session
        if session is None or not self.remember or not (drafts := self._drafts(messages)):
            return

        def store(drafts: list[Message]) -> None:
            added = transcript.log(memory.swept(), session, drafts, history=history)
            self.host.gained(memory, session, len(added))

        if not memory.settings.keeps_transcripts:
            self._witness(drafts)
        elif not memory.shared.outbox.send(self._key, Batch(drafts, store)):
            memory.shared.outbox.drain()

    def prompt(self, query: str = "", visible: int | None = None) -> Prompt:
        """The profile is current at each call. Recall is made once for a user turn.

        `visible` is how many of the session's latest messages the model can still see; None is all.
        """
        memory = self.memory
        recalled = memory.shared.recalled if self.remember else None
        try:
            return prompt(memory.swept(), query, self.session, visible, recalled=recalled)
        except Exception as error:
            log.warning("Memory could not be read, so this step goes without it: %s", error)
            return Prompt(guidance(memory.settings))

    def call(self, name: str, arguments: object, seen: Iterable[incoming.Incoming] = ()) -> Reply:
        """`seen` is what the model saw and nobody logged. It tells whose word a saved fact is."""
        shared = self.memory.shared
        try:
            waiting = shared.outbox.send(self._key)
            unlogged = [*(shared.unlogged.get(self._key) or []), *waiting, *self._drafts(seen)]
            call = Call(self.memory.view, self.session, self.remember, unlogged, in_turn=True)
            return call.run(name, arguments)
        except Exception as error:
            log.warning("The %s tool failed: %s", name, error, exc_info=True)
            return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)

    @property
    def _key(self) -> Key:
        return self.memory.view.scope, self.session

    def _drafts(self, messages: Iterable[incoming.Incoming]) -> list[Message]:
        return incoming.drafts(self.session or "", self.memory.project, messages, skip_invalid=True)

    def _witness(self, drafts: list[Message]) -> None:
        """With no transcript, holds just enough to tell whose word a saved fact is."""
        unlogged = self.memory.shared.unlogged
        known = [
            *(unlogged.get(self._key) or []),
            *(replace(m, text=m.text[:8000]) for m in drafts),
        ]
        latest = ([m for m in known if m.role == r][-8:] for r in ("assistant", "tool", "user"))
        unlogged.set(self._key, [message for some in latest for message in some])
