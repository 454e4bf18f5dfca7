"""The record of what a session was shown: a list of items, which only a rebuild rewrites."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Literal

from citemem.model.json_object import Json
from citemem.transcripts.history import Anchor

Kind = Literal["profile", "recall", "last_session", "update", "rebuilt", "erased"]
_MOST_PAST = 100
"""Every step reads the record, so it keeps only so many items that are `past`."""


@dataclass(slots=True)  # A frozen one takes four times as long to make, and each step reads all.
class Item:
    """One thing that memory did to a session's requests.

    - `profile` opens the record.
    - `recall` is there for each user turn, even with no text, to show that the turn was served.
    - `last_session` tells a new session where the one before it stopped.
    - `update` has no text if memory changed in a way that the model need not be told of.
    - `rebuilt` says that the request was changed, somewhere before its anchor.
    - `erased` is what erasure leaves in the place of a whole record.
    """

    kind: Kind
    anchor: Anchor | None = None
    """The message that it goes with. None where the host keeps the text in its own history."""
    text: str = ""
    generation: str = ""
    """The store's generation at the time."""
    entries: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By key, the id of each entry that the model was shown, and a hash of its line."""
    messages: dict[str, str] = field(default_factory=dict)
    """By ref, a hash of each message's text."""
    withdrawn: list[str] = field(default_factory=list)
    """Of an update: the keys and refs that were shown earlier, and are now forgotten or erased."""
    outside: bool = False
    """Whether it is the first to show the session text that came from outside, such as a page."""
    setup: str = ""
    """Of a profile: a hash of the project and guidance that it was made for."""
    asked: int = 0
    """Of a profile: the number of the session's last user message at the time."""
    late: bool = False
    """Of a recall: whether it was made in mid-turn, after the model had begun to answer."""
    first_change: int = 0
    """Of a rebuild: the position from which the model's reasoning is no longer valid."""
    clears_results: bool = False
    """Of a rebuild: whether the earlier results of memory's tools are left out too."""
    turn: int = field(default=0, compare=False)
    """For a person: it goes with the first user message in the transcript from this number on."""
    past: bool = False
    """Whether a rebuild took it out of the requests. It is kept only for a person to read."""

    def to_record(self) -> Json:
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name))}


def parsed(records: Iterable[Json]) -> list[Item]:
    return with_past(record for record in records if not record.get("past"))


def with_past(records: Iterable[Json]) -> list[Item]:
    """A record that cannot be read counts as lost, and is made again."""
    try:
        return [_item(**record) for record in records]
    except (TypeError, ValueError, AttributeError):
        return []


def retired(records: list[Json], items: list[Item]) -> list[Json]:
    """What stays of a record that these items replace. A text that was given again counts once."""
    staying = {(item.turn, item.text) for item in items}
    first: dict[object, Json] = {}
    for record in records:
        text = "" if record.get("withdrawn") else record.get("text")  # it names what was forgotten
        if record.get("kind") == "erased" or (text and (record.get("turn"), text) not in staying):
            first.setdefault(text, {**record, "past": True})
    return list(first.values())[-_MOST_PAST:]


def known_entries(items: Iterable[Item]) -> dict[str, tuple[str, str]]:
    known: dict[str, tuple[str, str]] = {}
    for item in items:
        known |= item.entries
        for key in item.withdrawn:
            known.pop(key, None)
    return known


def known_messages(items: Iterable[Item]) -> dict[str, str]:
    known: dict[str, str] = {}
    for item in items:
        known |= item.messages
        for ref in item.withdrawn:
            known.pop(ref, None)
    return known


def is_stale(items: Iterable[Item]) -> bool:
    """Whether the request still holds something that was forgotten or erased."""
    return any(item.withdrawn for item in items)


def _item(anchor: list[int] | None = None, entries: Json | None = None, **rest: object) -> Item:
    shown = {key: (id, line_hash) for key, (id, line_hash) in (entries or {}).items()}
    return Item(anchor=Anchor(*anchor) if anchor else None, entries=shown, **rest)  # type: ignore[arg-type]
