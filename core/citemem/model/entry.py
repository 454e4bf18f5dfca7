"""The one model for facts, lessons and notes."""

from __future__ import annotations

import json
import re
from copy import deepcopy
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any, Literal, TypeAlias

from citemem import clock
from citemem.model.citation import Citation
from citemem.model.derived import with_derived_fields
from citemem.model.ids import digest, entry_key
from citemem.model.json_object import Json
from citemem.model.kinds import EntryKind
from citemem.model.message import Message

Ending = Literal["revised", "forgotten", "evicted", "merged", "outdated"]
Standing = Literal["confirmed", "verbatim", "learned", "unconfirmed"]
_UID = re.compile("[0-9a-f]{16}")
HEADINGS = {"fact": "text", "lesson": "title", "note": "description"}
"""For each kind, the field that holds its `heading`."""


@with_derived_fields("standing", "expired", "version")
@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    kind: EntryKind
    id: str
    text: str
    """A fact's line, or the body of a lesson or note."""
    tags: list[str] = field(default_factory=list)
    title: str = ""
    keywords: list[str] = field(default_factory=list)
    outcome: str = ""
    description: str = ""
    type: str = ""
    project: str | None = None
    citations: list[Citation] = field(default_factory=list)
    rev: int = 1
    confirmed: bool = True
    """Whether it is the user's word. Only such entries are in the profile."""
    verbatim: bool = False
    """Whether it is the user's own sentence, kept because a model's version of it said more."""
    learned: bool = False
    """Whether an entry that is not confirmed comes from the agent's own work."""
    wording: str = ""
    """What a model wrote that the user did not say. It is searched, and is in no prompt."""
    restated: int = 0
    """How many times it was said again."""
    created: datetime
    updated: datetime
    said: datetime | None = None
    """When the evidence for the current text was said, with its message's UTC offset."""
    expires: datetime | None = None
    """After this it leaves the profile and recall. Search still finds it, as `expired`."""
    metadata: Json = field(default_factory=dict)
    """The application's own values, for `where=`. No model is shown them."""
    ended: Ending | None = None
    """On a revision in the history: why it is no longer current."""
    merged_into: str | None = None
    uid: str = ""
    """The `identity`, if it was written down so as to outlast a new id, project or date."""
    extra: dict[str, Any] = field(default_factory=dict, repr=False)
    """Fields that another program wrote, kept through every rewrite."""
    score: float | None = field(default=None, compare=False)
    """On a search's hit: from 0 to 1, how well it matches. It is never stored."""
    space: str | None = None
    """The shared space that it is from, whose name then opens its id. It is never stored."""

    def __post_init__(self) -> None:
        for name in ("created", "updated"):
            if (time := getattr(self, name)) and time.tzinfo is not UTC:
                object.__setattr__(self, name, time.astimezone(UTC))

    @property
    def heading(self) -> str:
        """The one line that stands for the entry in a list."""
        return self.title or self.description or self.text

    @property
    def standing(self) -> Standing:
        if self.confirmed:
            return "verbatim" if self.verbatim else "confirmed"
        return "learned" if self.learned else "unconfirmed"

    @property
    def as_of(self) -> datetime:
        """The time that decides which of two claims is the newer."""
        return self.said or self.updated

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.is_expired_at(clock.now())

    def is_expired_at(self, time: datetime) -> bool:
        return self.expires is not None and self.expires < time

    @property
    def pinned(self) -> bool:
        return any(tag.lower() == "pinned" for tag in self.tags)

    @property
    def key(self) -> str:
        return entry_key(self.kind, self.id, self.project)

    @property
    def identity(self) -> str:
        """What its history and links follow. Two stores can mint one lesson id or note name."""
        if _UID.fullmatch(self.uid):
            return self.uid
        return self.key if self.kind == "fact" else digest(self.key, self.created.isoformat())

    @property
    def imprint(self) -> str:
        """A hash of its identity and words, by which a copy of an erased entry is known."""
        return digest(self.identity, self.heading, self.text)

    @property
    def weight(self) -> int:
        """The profile shows the heaviest entries first. Restating counts for less each time."""
        return 100 if self.pinned else min(self.restated.bit_length(), 99)

    @property
    def version(self) -> str:
        """Changes with any edit, including one made by hand, which leaves `rev` alone."""
        stored = replace(self, id=self.id.removeprefix(f"{self.space}/")) if self.space else self
        return digest(stored.to_json())

    def shared_from(self, space: str, **changes: Any) -> Entry:
        """The entry as a space shows it: under an id that no user has, and citing nothing."""
        # A space's entries are cached, so the caller gets lists of its own.
        changes |= {"tags": [*self.tags], "keywords": [*self.keywords]}
        changes["metadata"] = deepcopy(self.metadata) if self.metadata else {}
        return replace(self, id=f"{space}/{self.id}", space=space, citations=[], **changes)

    def to_record(self) -> Json:
        """The entry as the history, the databases and an export keep it."""
        record: Json = _plain(self)
        return record

    def to_json(self) -> str:
        return json.dumps(self.to_record(), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_record(cls, record: Json) -> Entry:
        """Raises a `ValueError` that names the field, if one is missing or of the wrong type."""
        import msgspec  # slower to import than a search of messages, which does not need it

        return msgspec.convert(record, cls, strict=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Entry:
        return cls.from_record(json.loads(text))


Hit: TypeAlias = Entry | Message
"""What a search returns."""


def _plain(value: Any) -> Any:
    """The value in JSON's types. Fields that have their default are left out."""
    if isinstance(value, str | int):
        return value
    kind: type = type(value)
    if is_dataclass(value):
        values = ((name, getattr(value, name), default) for name, default in _stored(kind))
        return {name: _plain(inner) for name, inner, default in values if inner != default}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return value


@cache
def _stored(of: Any) -> list[tuple[str, object]]:
    """The names of a dataclass's stored fields, and their defaults."""
    return [
        (each.name, each.default if each.default_factory is MISSING else each.default_factory())
        for each in fields(of)
        if each.init and each.name not in ("score", "space")
    ]
