"""Handing the core what is new in a run's messages.

A checkpointed thread has stable ids and a cursor. Without a checkpointer, a caller may resend the
history with fresh ids, and may give no thread id at all.
"""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from langchain_core.messages import BaseMessage

from citemem import Conversation, Host, Message, Reader
from citemem.lru import LRU
from citemem.model.ids import digest
from citemem.transcripts.normalize import Incoming, drafts
from citemem_langchain.messages import after, incoming, last_asked, role
from citemem_langchain.runs import Run, conversation

T = TypeVar("T")
_UNNAMED = "chat-"
_TAIL = 6
"""How many messages at the end of a history are enough to recognise it."""
_CANDIDATES = 50


class Capture:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._withheld: LRU[str, bool] = LRU(10_000)

    def log(self, run: Run, messages: Sequence[BaseMessage]) -> Run:
        """Logs what follows the run's cursor, and returns the run with its cursor moved."""
        if not messages:
            return run
        run = named(self._host, run, messages)
        if not run["remember"]:
            return {**self.withhold(run, messages), "stage": "answering"}
        start = after(messages, run["logged"])
        new = messages[start or 0 :]
        turn = last_asked(new) or 0
        # Past a lost cursor, older messages are logged already, or were not to be remembered.
        earlier = [] if run["logged"] and start is None else new[:turn]
        talk = conversation(self._host, run)
        if run["stage"] == "answering" and start is not None:
            talk.log(incoming(new, delegated=run["delegated"]))
        else:
            if earlier and not _ends_with(talk, earlier):
                kept = [m for m in earlier if not self._withheld.get(_key(run, m))]
                talk.log(_unerased(talk, incoming(kept, delegated=run["delegated"])), history=True)
            talk.log(incoming(new[turn:], delegated=run["delegated"]))
        return {**run, "logged": messages[-1].id, "stage": "answering"}

    def withhold(self, run: Run, messages: Sequence[BaseMessage]) -> Run:
        """Passes over a turn that is not to be remembered, and knows it again if it is resent."""
        for message in messages[last_asked(messages) or 0 :]:
            self._withheld.set(_key(run, message), True)
        return {**run, "logged": messages[-1].id}


def named(host: Host, run: Run, messages: Sequence[BaseMessage]) -> Run:
    """With no thread id, the session is named after the conversation's first user message.

    If that has been trimmed away, it is the recent session that holds the end of the history.
    """
    if run["session"] is not None:
        return run
    talk = conversation(host, run)
    first = next((m for m in messages if role(m) == "user"), messages[0])
    name = _UNNAMED + digest(
        *(m.fingerprint.content_hash for m in _drafts(talk, incoming([first]))), size=6
    )
    tail = {m.fingerprint.content_hash for m in _tail(talk, messages[: last_asked(messages) or 0])}

    def holder(reader: Reader) -> str:
        def holds(session: str) -> bool:
            last = reader.last(session)
            recent = reader.messages(session, last.seq - 4 * _TAIL) if last else []
            return tail <= {message.fingerprint.content_hash for message in recent}

        if holds(name):
            return name
        others = [s.id for s in reader.sessions() if s.id.startswith(_UNNAMED)][:_CANDIDATES]
        return next(filter(holds, others), name)

    return {**run, "session": (len(tail) > 1 and read(talk, holder)) or name}


def unlogged(talk: Conversation, messages: Sequence[Incoming]) -> bool:
    """Whether any of the tool output among these is missing from the session's transcript."""
    said = {m.fingerprint.content_hash for m in _drafts(talk, messages) if m.role == "tool"}
    if not said:
        return False
    held = read(talk, lambda reader: reader.fingerprints(talk.session or "")) or []
    return not said <= {mark.content_hash for mark in held}


def _ends_with(talk: Conversation, history: Sequence[BaseMessage]) -> bool:
    """Whether the transcript ends as this history does, so that the rest need not be compared."""
    tail, session = [m.fingerprint.content_hash for m in _tail(talk, history)], talk.session or ""

    def stored(reader: Reader) -> list[str]:
        last = reader.last(session)
        return (
            [m.fingerprint.content_hash for m in reader.messages(session, last.seq - _TAIL)]
            if last
            else []
        )

    return len(tail) > 1 and (read(talk, stored) or [])[-len(tail) :] == tail


def _unerased(talk: Conversation, history: list[Incoming]) -> list[Incoming]:
    """An unnamed conversation may have been erased under another name."""
    if not (talk.session or "").startswith(_UNNAMED):
        return history
    records = read(talk, lambda reader: list(reader.state("erased").values())) or []
    erased = {said for record in records for _, said, *_ in record["marks"]}
    if not erased:
        return history
    return [
        one
        for one in history
        if not any(m.fingerprint.content_hash in erased for m in _drafts(talk, [one]))
    ]


def _tail(talk: Conversation, history: Sequence[BaseMessage]) -> list[Message]:
    return _drafts(talk, incoming(history[-_TAIL:]))


def _drafts(talk: Conversation, messages: Sequence[Incoming]) -> list[Message]:
    return drafts("", talk.memory.project, messages, skip_invalid=True)


def _key(run: Run, message: BaseMessage) -> str:
    return digest(run["user"], role(message), message.text)


def read(talk: Conversation, job: Callable[[Reader], T]) -> T | None:
    """None if the store fails, since the turn must go on."""
    try:
        return talk.memory._store.read(job)
    except Exception as error:
        logging.getLogger("citemem").warning("The transcript could not be read: %s", error)
        return None
