"""One session of one user, as an adapter drives it."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from citemem.memory import Memory
from citemem.model.message import Message
from citemem.model.scope import SessionKey
from citemem.prompt.build import Prompt, prompt
from citemem.runtime.retry_queue import Batch
from citemem.tools.handlers import Call, Reply
from citemem.tools.schemas import guidance
from citemem.transcripts import append as transcript
from citemem.transcripts import normalize
from citemem.transcripts.normalize import Incoming

log = logging.getLogger("citemem")


@dataclass(frozen=True)
class Conversation:
    """One session of one user. With no session nothing is logged, and saves are uncited."""

    memory: Memory
    session: str | None
    remember: bool
    flush: Callable[[], None]
    """`Host.flush`, for an adapter that holds only the conversation."""
    _notify_new_messages: Callable[[Memory, str, int], None]

    def log(self, messages: Iterable[Incoming], *, history: bool = False) -> None:
        """If the store fails, the messages wait for the next call."""
        memory, session = self.memory, self.session
        if session is None or not self.remember or not (drafts := self._drafts(messages)):
            return

        def store(drafts: list[Message]) -> None:
            added = transcript.log(memory._apply_retention(), session, drafts, history=history)
            self._notify_new_messages(memory, session, len(added))

        if not memory.settings.keeps_transcripts:
            self._witness(drafts)
        elif not memory._runtime.retry_queue.send(self._key, Batch(drafts, store)):
            memory._runtime.retry_queue.drain()

    def prompt(self, query: str = "", visible: int | None = None) -> Prompt:
        """The profile is current at each call. Recall is made once for a user turn.

        `visible` is how many of the session's latest messages the model can still see; None is all.
        """
        memory = self.memory
        recalled = memory._runtime.recalled if self.remember else None
        try:
            return prompt(
                memory._apply_retention(), query, self.session, visible, recalled=recalled
            )
        except Exception as error:
            log.warning("Memory could not be read, so this step goes without it: %s", error)
            return Prompt(guidance(memory.settings))

    def call(self, name: str, arguments: object, seen: Iterable[Incoming] = ()) -> Reply:
        """`seen` is what the model saw and nobody logged. It tells whose word a saved fact is."""
        shared = self.memory._runtime
        try:
            waiting = shared.retry_queue.send(self._key)
            unlogged = [*(shared.unlogged.get(self._key) or []), *waiting, *self._drafts(seen)]
            call = Call(self.memory._store, self.session, self.remember, unlogged, in_turn=True)
            return call.run(name, arguments)
        except Exception as error:
            log.warning("The %s tool failed: %s", name, error, exc_info=True)
            return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)

    @property
    def _key(self) -> SessionKey:
        return self.memory._store.scope, self.session

    def _drafts(self, messages: Iterable[Incoming]) -> list[Message]:
        return normalize.drafts(
            self.session or "", self.memory.project, messages, skip_invalid=True
        )

    def _witness(self, drafts: list[Message]) -> None:
        """With no transcript, holds just enough to tell whose word a saved fact is."""
        unlogged = self.memory._runtime.unlogged
        known = [
            *(unlogged.get(self._key) or []),
            *(replace(m, text=m.text[:8000]) for m in drafts),
        ]
        latest = ([m for m in known if m.role == r][-8:] for r in ("assistant", "tool", "user"))
        unlogged.set(self._key, [message for some in latest for message in some])
