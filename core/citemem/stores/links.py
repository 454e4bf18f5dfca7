"""What links do to messages, worked out the same way for both stores."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from citemem.model.link import TELLING, UNSWEPT, Link, Turn
from citemem.model.message import Message
from citemem.stores.rows import Marks

Place = tuple[str, int]
"""A session, and a message's number."""


@lru_cache(maxsize=1024)
def read_link(record: str | bytes) -> Link:
    """Cached, since the links that watch for a user's usual words are read on every turn."""
    return Link.from_record(json.loads(record))


class StoredLink(NamedTuple):
    link: Link
    in_force: bool

    @property
    def effect(self) -> Link:
        return self.link if self.in_force else Link()

    @property
    def watched_words(self) -> dict[str, float]:
        """The keys that make a message worth checking, each with its share of a claim's weight."""
        shares = {UNSWEPT: 1.0} if self.effect.turns and not self.effect.since else {}
        for claim in self.effect.claims:
            for word in claim.words:
                for key in word.keys if word.weight >= TELLING else ():
                    shares[key] = max(shares.get(key, 0), word.weight / claim.weight)
        return shares


NO_LINK = StoredLink(Link(), False)


class LinkChange(NamedTuple):
    key: str
    old: StoredLink
    new: StoredLink


def link_changes(
    stored: Mapping[str, StoredLink], wanted: Mapping[str, Link | None], present: Collection[str]
) -> list[LinkChange]:
    """`present` has those of their keys that belong to a current entry."""
    links = {key: each.link for key, each in stored.items()} | dict(wanted)
    changes = [
        LinkChange(
            key,
            stored.get(key, NO_LINK),
            NO_LINK if link is None or link == Link() else StoredLink(link, key not in present),
        )
        for key, link in links.items()
    ]
    return [change for change in changes if change.old != change.new]


def affected(changes: Iterable[LinkChange]) -> tuple[set[Place], set[Turn]]:
    """The messages, and the whole turns, that may now read differently."""
    places: set[Place] = set()
    turns: set[Turn] = set()
    for _, old, new in changes:
        marks = set(old.effect.marks).symmetric_difference(new.effect.marks)
        places.update((mark.session, mark.seq) for mark in marks)
        turns.update(set(old.effect.turns).symmetric_difference(new.effect.turns))
    return places, turns


def places_of(messages: Iterable[Message]) -> dict[str, set[int]]:
    """By session, the numbers under which a link can name these messages."""
    numbers: dict[str, set[int]] = defaultdict(set)
    for message in messages:
        numbers[message.session].update((message.seq, message.turn))
    return numbers


def remarked(
    messages: Mapping[int, Message], marks: Mapping[int, Marks]
) -> tuple[dict[int, Message], list[int]]:
    """The messages with these marks, and the keys of those whose text is not what it was."""
    new = {key: message.marked(*marks[key]) for key, message in messages.items()}
    return new, sorted(key for key, old in messages.items() if new[key].text != old.text)


def marks_of(messages: Mapping[int, Message], links: Collection[Link]) -> dict[int, Marks]:
    """By key, what these links, which are in force, do to each message."""
    if not links:
        return {key: Marks([], []) for key in messages}
    turns = {turn for link in links for turn in link.turns}
    sentences = defaultdict(list)
    for link in links:
        for mark in link.marks:
            sentences[mark.session, mark.seq].append((mark, link.superseded))
    found = {}
    for key, message in messages.items():
        text, marks = message.whole.text, Marks([], [])
        if (message.session, message.turn) in turns:
            marks.forgotten.append((0, len(text)))
        for mark, superseded in sentences.get((message.session, message.seq), ()):
            if span := mark.span_in(text):
                (marks.superseded if superseded else marks.forgotten).append(span)
        found[key] = Marks(sorted(set(marks.forgotten)), sorted(set(marks.superseded)))
    return found
