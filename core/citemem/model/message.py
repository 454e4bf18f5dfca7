"""A message, and the session that holds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, field, fields, replace
from datetime import datetime
from operator import attrgetter
from typing import Literal, NamedTuple

from citemem.model.derived import with_derived_fields
from citemem.model.ids import digest, handle
from citemem.model.json_object import Json
from citemem.text.cuts import Span, after_cuts, cut, cuts_for

Role = Literal["user", "assistant", "tool"]


class Fingerprint(NamedTuple):
    """What recognises a resent message without holding its text."""

    seq: int
    content_hash: str
    """Of the role and text."""
    id_hash: str | None
    """Of `content_hash` and the caller's id, if the caller gave one."""


class _Cut:
    """Holds what was cut or redacted outside the fields, so no repr, `asdict` or JSON shows it."""

    __slots__ = ("_cuts", "_given_as", "_whole")
    _cuts: list[Span]
    _given_as: Fingerprint
    _whole: Message

    def _keep(self, whole: Message, cuts: list[Span]) -> None:
        self._whole, self._cuts = whole, cuts

    def note_given_as(self, unredacted: Message) -> None:
        self._given_as = unredacted.fingerprint


@with_derived_fields("id", "ref")
@dataclass(slots=True)
class Message(_Cut):
    """One message of a session, with secrets masked and forgotten sentences left out."""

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
    """Whether all of it was forgotten. Its `text` is then empty."""
    superseded: tuple[str, ...] = ()
    """The sentences of `text` whose claim was later corrected."""
    kind: Literal["message"] = "message"

    # Every store and format keeps the fields below, unless they have `compare=False`. Each needs a
    # default, and values that are JSON's.
    _: KW_ONLY
    parent: str | None = None
    """In a subagent's session: the session that delegated to it."""
    forked_from: str | None = None
    """The session whose messages this one began with."""
    metadata: Json = field(default_factory=dict)
    """The application's own values, for `where=`. No model is shown them."""
    redacted: bool = False
    """Whether an application's `redact` function has seen it."""
    score: float | None = field(default=None, compare=False)
    """On a search's hit: from 0 to 1, how well it matches."""
    repeats: int = field(default=1, compare=False)
    """On a search's hit: how many messages say the same, this one included."""

    @property
    def whole(self) -> Message:
        """The message as it is stored, forgotten sentences included. It is not for a model."""
        return getattr(self, "_whole", self)

    @property
    def cuts(self) -> list[Span]:
        """The spans of `whole.text` that `text` lacks."""
        return getattr(self, "_cuts", [])

    def marked(self, forgotten: Sequence[Span], superseded: Sequence[Span]) -> Message:
        """The message as it is read, given the marked spans of its whole text."""
        whole = self.whole
        if not forgotten and not superseded:
            return whole
        cuts = cuts_for(whole.text, forgotten)
        text = cut(whole.text, cuts)
        outdated = (text[slice(*after_cuts(span, cuts))].strip() for span in superseded)
        marked = replace(whole, text=text, hidden=not text, superseded=(*filter(None, outdated),))
        marked._keep(whole, cuts)
        return marked

    @property
    def details(self) -> Json:
        """The optional fields that are set."""
        if _details_of(self) == _NO_DETAILS:  # as for most, and each is asked twice as it is stored
            return {}
        values = ((name, getattr(self, name), default) for name, default in DETAILS.items())
        return {name: value for name, value, default in values if value != default}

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
        content_hash = digest(self.role, self.whole.text)
        id_hash = None if self.given_id is None else digest(content_hash, self.given_id)
        return Fingerprint(self.seq, content_hash, id_hash)

    @property
    def given_as(self) -> Fingerprint:
        """Of a draft: its fingerprint before it was redacted. That is never stored."""
        return getattr(self, "_given_as", None) or self.fingerprint


DETAILS = {
    each.name: each.default if each.default_factory is MISSING else each.default_factory()
    for each in fields(Message)
    if each.kw_only and each.compare
}
"""The optional fields of a message, and their defaults."""
_details_of, _NO_DETAILS = attrgetter(*DETAILS), tuple(DETAILS.values())


@dataclass(frozen=True)
class Session:
    """The messages that one session holds in one project."""

    id: str
    project: str | None
    messages: int
    last_seq: int
    started: datetime
    ended: datetime
