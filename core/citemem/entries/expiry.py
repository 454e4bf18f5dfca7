"""Keeping an expired claim out of recall, where the message that made it would stand in for it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.index.keys import CODE_BITS
from citemem.index.terms import content_terms
from citemem.search.lexical.candidates import leading

if TYPE_CHECKING:
    from datetime import datetime

    from citemem.model.entry import Entry, Hit
    from citemem.model.message import Message
    from citemem.protocols.store import Reader

_MOST_COMPARED = 3
"""For each message, how many expired entries are compared with it."""
_COMPARED_CHARS = 4000


def marked(reader: Reader, hits: list[Hit], now: datetime) -> list[Hit]:
    """The hits, with each sentence that carries an expired claim counted as superseded."""
    messages = [hit for hit in hits if hit.kind == "message"]
    if not messages or not (expired := reader.expired_keys(now)):
        return hits
    from citemem.hiding.linking import sure
    from citemem.hiding.topic import Topic

    outdated: dict[str, list[str]] = {}
    for entry in _like(reader, messages, expired):
        topic = Topic.of(reader, [entry])
        # What was said after the expiry is a new claim. The cited words never are.
        earlier = [message for message in messages if not entry.is_expired_at(message.at)]
        for found in [*topic.evidence, *sure(topic.restatements(reader, earlier))]:
            outdated.setdefault(found.message.ref, []).append(found.text)
    return [
        replace(hit, superseded=(*hit.superseded, *outdated[hit.ref]))
        if hit.kind == "message" and hit.ref in outdated
        else hit
        for hit in hits
    ]


def _like(reader: Reader, messages: list[Message], expired: set[int]) -> list[Entry]:
    """The expired facts and notes that share most words with each. A lesson's work stays true."""
    index, kinds = reader.index, ["fact", "note"]
    terms = [content_terms(message.text[:_COMPARED_CHARS]) for message in messages]
    runs = index.postings(set[str]().union(*terms), kinds)
    holders = {term: expired & {p >> CODE_BITS for p in run} for term, run in runs.items()}
    most_alike: set[int] = set()
    for own in terms:
        shared = Counter(key for term in own for key in holders.get(term, ()))
        most_alike.update(leading(shared, _MOST_COMPARED, index))
    return [hit for hit in index.hits(most_alike).values() if hit.kind != "message"]
