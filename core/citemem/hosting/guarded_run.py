"""One run on a thread whose host stores an input or a reply before its guards have checked it.

What a guard blocks stays in the thread. So each run notes the newest message that is unchecked, and
if the run never gets past that, later runs log nothing up to there. Where the host resends the
thread and keeps no state, only the process that ran a blocked input knows it again.
"""

import logging
from collections.abc import Iterable, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple
from uuid import uuid4

from citemem.hosting import admission
from citemem.hosting.conversation import Conversation
from citemem.model.ids import digest, state_key
from citemem.model.json_object import Json
from citemem.protocols.store import Changes, Reader
from citemem.transcripts.history import History
from citemem.transcripts.providers import fields_of, is_from_user


class GuardedRun(NamedTuple):
    """Each method returns the state for the host to keep, as it would `Conversation.pinned`.

    Beside that, the state has an `id` for the run, and the ids of messages. Nothing is logged up to
    `logged`. `unchecked` may yet be blocked. `asked` is the user's last that reached the model.
    """

    talk: Conversation
    state: Json
    """The last that was returned on this thread, if the host still has it."""
    outlives_run: bool = True
    """Whether the host's state does. If not, the store keeps what the next run must know."""

    def start(self, messages: Sequence[object]) -> Json:
        """Before any guard has seen the input."""
        last, newest = self.state or self._stored(messages), _id(messages[-1:])
        # It may have been removed since, or be the new input, mended under its id.
        blocked = last.get("unchecked")
        if blocked and all(fields_of(each).get("id") != blocked for each in messages[:-1]):
            blocked = None
        logged = (blocked or last.get("logged")) if self.talk.remember else newest
        self._store({"logged": logged, "unchecked": newest})
        admission.note_unchecked(self.talk.memory, self._last_input(messages), run := uuid4().hex)
        return {**self.talk.pinned(), "id": run, "logged": logged, "unchecked": newest}

    def log(self, messages: Iterable[object]) -> None:
        """Before a model call, once the guards have passed all that it is sent."""
        history = self.talk._history(messages)
        admission.note_passed(self.talk.memory, history, self.state.get("id"))
        self.talk.sync(history, last_withheld=self.state.get("logged"))

    def answered(self, messages: Sequence[object], reply: Sequence[object]) -> Json:
        """After the model has replied to the thread's `messages`."""
        ids = {"asked": _last_question(messages), "unchecked": _id(reply[:1])}
        return {**self.state, **self.talk.pinned(), **ids}

    def finish(self, messages: Sequence[object]) -> Json:
        """At the end, which a guard may have jumped to before the run had even started."""
        said = list(messages)
        while said and is_from_user(said[-1]):
            said.pop()
        if "asked" not in self.state or self.state["asked"] != _last_question(said):
            return self.start(messages)  # No model was called, so all that is new stays unchecked.
        self.log(said)
        return {name: self.state[name] for name in self.state.keys() - {"asked", "unchecked"}}

    def _last_input(self, messages: Sequence[object]) -> History:
        """Only that, since a long history is slow to read."""
        from_question = dropwhile(lambda message: not is_from_user(message), reversed(messages))
        said = list(takewhile(is_from_user, from_question))[::-1]
        return History(said, redactor=self.talk._redactor)

    @property
    def _uses_store(self) -> bool:
        """A delegated session has only one run."""
        logs = self.talk.remember and self.talk.memory.settings.keeps_transcripts
        return logs and not self.outlives_run and not self.talk.delegated

    def _stored(self, messages: Sequence[object]) -> Json:
        session = self.talk.session
        if not self._uses_store or session is None:
            return {}

        def job(reader: Reader) -> Json:
            hashes = reader.state("counters", _key(session)).get(_key(session), {})
            last = {name: _id_with_hash(messages, each) for name, each in hashes.items()}
            # Only the start of a run is stored, and the transcript tells how it went on.
            passed = (id := last.get("unchecked")) and reader.messages_with_ids(session, [id])
            return {**last, "unchecked": None} if passed else last

        return self.talk._capture.read(job) or {}

    def _store(self, ids: Json) -> None:
        talk, session = self.talk, self.talk.session
        if not self._uses_store or session is None:
            return

        def job(reader: Reader, changes: Changes) -> None:
            # Only hashes, since this outlasts the session's erasure.
            hashes = {name: digest(id) for name, id in ids.items() if id}
            changes.state["counters", _key(session)] = hashes

        try:
            talk._placed()._store.write(job)
        except Exception as error:
            logging.getLogger("citemem").warning("An unchecked input was not noted: %s", error)


def _last_question(messages: Sequence[object]) -> str | None:
    question = next(filter(is_from_user, reversed(messages)), None)
    return _id([question])


def _id(one_or_none: Sequence[object]) -> str | None:
    return next((fields_of(message).get("id") for message in one_or_none), None)


def _id_with_hash(messages: Sequence[object], wanted: str) -> str | None:
    ids = (fields_of(message).get("id") for message in reversed(messages))
    return next((id for id in ids if digest(id) == wanted), None)


def _key(session: str) -> str:
    return f"unchecked-{state_key(session)}"
