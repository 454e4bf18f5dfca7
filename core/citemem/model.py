"""The plain values that the whole core shares. `Entry` is in `entry.py`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from citemem.entry import Entry

EntryKind = Literal["fact", "lesson", "note"]
Kind = Literal["fact", "lesson", "note", "message"]
Role = Literal["user", "assistant", "tool"]
Hit: TypeAlias = "Entry | Message"
Model = Callable[[str], str]
"""What distils: a prompt's text in, the reply's text out."""

ENTRY_KINDS: tuple[EntryKind, ...] = ("fact", "lesson", "note")
KINDS: tuple[Kind, ...] = (*ENTRY_KINDS, "message")
OUTCOMES = ("success", "failure", "mixed", "unknown")
NOTE_TYPES = ("user", "project", "feedback")

_SHORT_NAME = re.compile(r"[A-Za-z0-9_.:-]{1,24}")


def digest(*parts: str | None, size: int = 8) -> str:
    """A hash of `size` bytes, in hex, that tells `("ab", "c")` from `("a", "bc")`."""
    joined = "".join("-" if part is None else f"{len(part)}:{part}" for part in parts)
    return blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def entry_key(kind: str, id: str, project: str | None = None) -> str:
    """Identifies an entry within its user. A hash, because a note's name can be private."""
    return digest(kind, id, project if kind == "note" else None)


def handle(session: str) -> str:
    """The session's part of a ref: its name if that is short and plain, else a hash of it."""
    return session if _SHORT_NAME.fullmatch(session) else "~" + digest(session, size=6)


@dataclass(frozen=True, slots=True)
class Scope:
    """Whose memory a call works on. No user means the store's owner."""

    user: str | None = None
    project: str | None = None
    every_project: bool = False
    """For export, erasure and upkeep, which cover the whole user."""
    folders: tuple[str, ...] = ()
    """Other names under which an older plugin may have kept this project's notes."""
    claims: bool = True
    """Whether reading may give such a folder to the project. Browsing must not."""

    def sees(self, project: str | None) -> bool:
        return self.every_project or project is None or project == self.project


class Mark(NamedTuple):
    """What recognises a resent message without holding its text."""

    seq: int
    said: str
    """A hash of the role and text."""
    sent: str | None
    """A hash of `said` and the caller's id, if the caller gave one."""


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
    def mark(self) -> Mark:
        said = digest(self.role, self.text)
        return Mark(self.seq, said, None if self.given_id is None else digest(said, self.given_id))


@dataclass(frozen=True, slots=True)
class Citation:
    """An inclusive range of one session's messages."""

    session: str
    start: int
    end: int
    digest: str = ""
    """Of the messages' text. Older notes have none: they count events in DSH's own log."""
    quote: tuple[int, int] | None = None
    """Where the quoted words stand in the first message, so that erasing it erases them."""
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


def digest_of(messages: Iterable[Message]) -> str:
    return digest(*(part for message in messages for part in (message.role, message.text)))


class Session(NamedTuple):
    """The messages that one session holds in one project."""

    id: str
    project: str | None
    messages: int
    last_seq: int
    started: datetime
    ended: datetime


class Problem(NamedTuple):
    """Something in the store that a person should look at."""

    where: str
    what: str

    def __str__(self) -> str:
        return f"{self.where}: {self.what}"
