"""A message, and the session that holds it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from citemem.model.ids import digest, handle

Role = Literal["user", "assistant", "tool"]


class Fingerprint(NamedTuple):
    """What recognises a resent message without holding its text."""

    seq: int
    content_hash: str
    """Of the role and text."""
    id_hash: str | None
    """Of `content_hash` and the caller's id, if the caller gave one."""


@dataclass(slots=True)
class Message:
    """One message of a session, as it was said, with secrets masked."""

    session: str
    seq: int
    """Its number in the session, from 1. Erasure leaves gaps."""
    role: Role
    text: str
    at: datetime
    name: str | None = None
    given_id: str | None = None
    project: str | None = None
    turn: int = 0
    """The `seq` of the message that opened its turn: the user's, and all replies to it."""
    hidden: bool = False
    """Whether its turn was forgotten."""
    kind: Literal["message"] = "message"

    @property
    def ref(self) -> str:
        """What `expand` takes to show this message."""
        return f"{handle(self.session)}#{self.seq}"

    @property
    def id(self) -> str:
        """The caller's id if one was given, else the ref."""
        return self.ref if self.given_id is None else self.given_id

    @property
    def speaker(self) -> str:
        """The role, and the name if there is one."""
        return f"{self.role} ({self.name})" if self.name else self.role

    @property
    def fingerprint(self) -> Fingerprint:
        content_hash = digest(self.role, self.text)
        id_hash = None if self.given_id is None else digest(content_hash, self.given_id)
        return Fingerprint(self.seq, content_hash, id_hash)


class Session(NamedTuple):
    """The messages that one session holds in one project."""

    id: str
    project: str | None
    messages: int
    last_seq: int
    started: datetime
    ended: datetime
