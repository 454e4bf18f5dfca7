"""What is left of erased messages, so that none is ever logged again."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from citemem.model.ids import state_key
from citemem.model.message import Fingerprint, Message

if TYPE_CHECKING:
    from citemem.model.json_object import Json
    from citemem.protocols.store import Changes, Reader


def erased_fingerprints(reader: Reader, session: str) -> list[Fingerprint]:
    """What is left of erased messages: enough to refuse them when a host sends them again."""
    return fingerprints_in(record_of(reader, session))


def record_of(reader: Reader, session: str) -> Json:
    key = state_key(session)
    return reader.state("erased", key).get(key, {})


def fingerprints_in(record: Json) -> list[Fingerprint]:
    return [Fingerprint(*each) for each in record.get("marks", ())]


def inherited(record: Json) -> list[int]:
    """The numbers of the messages that version 0.1 erased. It read and masked them otherwise."""
    return list(record.get("inherited", (each.seq for each in fingerprints_in(record))))


def record_tombstones(
    reader: Reader, changes: Changes, session: str, fingerprints: Iterable[Fingerprint]
) -> None:
    """Records the fingerprints of messages that are about to be erased."""
    record = record_of(reader, session)
    by_seq = {each.seq: list(each) for each in [*fingerprints_in(record), *fingerprints]}
    marks = [by_seq[seq] for seq in sorted(by_seq)]
    changes.state["erased", state_key(session)] = {"marks": marks, "inherited": inherited(record)}


def in_place_of(
    erased: Collection[int], known: Sequence[Fingerprint], drafts: Sequence[Message]
) -> set[int]:
    """The positions of unknown drafts that stand where an erased message did, whose hash is lost.

    `known` is all that the session holds or held, in order, and `erased` has numbers in it.
    """
    if not erased:
        return set()
    anchors = _anchors(known, drafts)
    if not anchors and len(erased) < len(known):  # no copy of the session, but more of it
        return set()
    gone: set[int] = set()
    edges = [(-1, -1), *anchors, (len(drafts), len(known))]
    for (before, known_before), (after, known_after) in pairwise(edges):
        lost = [n for n in range(known_before + 1, known_after) if known[n].seq in erased]
        if lost and after == len(drafts):  # the chat may have gone on, from the next turn
            later = range(before + 1 + lost[-1] - known_before, len(drafts))
            after = next((n for n in later if drafts[n].role == "user"), after)
        gone.update(range(before + 1, after) if lost else ())
    return gone


def _anchors(known: Sequence[Fingerprint], drafts: Sequence[Message]) -> list[tuple[int, int]]:
    """The positions of the messages that both have, in the drafts and among the known."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, each in enumerate(known):
        places[each.content_hash].append(place)
    anchors, start = [], 0
    for position, draft in enumerate(drafts):
        same = places.get(draft.fingerprint.content_hash, [])
        if (first := bisect_left(same, start)) < len(same):
            anchors.append((position, same[first]))
            start = same[first] + 1
    return anchors
