"""Puts what was said later ahead of what it may overrule. It only reorders the best hits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.index import word_lists
from citemem.index.document import ASKS, CHANGING, ENTRY, FROM_TOOL, FROM_USER, TIMED
from citemem.search.lexical.scoring import held

if TYPE_CHECKING:
    from citemem.index.keys import Traits
    from citemem.search.query.analysis import Question

_CENTRAL = 0.6
"""A hit can be overruled if it holds this share of the question."""
_TOUCHES = 0.3
"""A hit that tells of a change need hold only this share of what the earlier one does."""
_CLOSE = 0.5
"""No hit passes one with over twice its score."""


def wants_current(question: Question) -> bool:
    """Whether it asks how things are, rather than how they were or when."""
    if not word_lists.PRESENT.isdisjoint(question.said):
        return True
    return (
        not question.spans
        and question.expects != TIMED
        and word_lists.PAST.isdisjoint(question.said)
    )


def newer_first(
    question: Question,
    scores: dict[int, float],
    traits: dict[int, Traits],
    speakers: dict[str, float],
) -> list[int]:
    """Reorders the keys of `scores`, which are best first."""
    bits = held(question, scores)
    share = question.share

    def overrules(key: int, rival: int) -> bool:
        at, origin, shape, speaker = traits[key]
        then, elsewhere, rival_shape, other = traits[rival]
        if not (at > then or (at == then and origin == elsewhere and key > rival)):
            return False
        if speakers[speaker] < speakers[other] or scores[key] < _CLOSE * scores[rival]:
            return False
        if shape & CHANGING:
            return (
                share(bits[key] & bits[rival])
                >= _TOUCHES * share(bits[rival])
                >= _TOUCHES * _CENTRAL
            )
        return (
            not (bits[rival] & ~bits[key] or _repeats(shape, rival_shape, origin == elsewhere))
            and share(bits[rival]) >= _CENTRAL
        )

    ordered: list[int] = []
    for key in scores:
        place = len(ordered)
        if bits[key] and not traits[key][2] & ASKS:
            beaten = (
                at
                for at, rival in enumerate(ordered)
                if bits[rival] & bits[key] and overrules(key, rival)
            )
            place = next(beaten, place)
        ordered.insert(place, key)
    return ordered


def _repeats(shape: int, earlier: int, same_session: bool) -> bool:
    """A reply that echoes a statement, or a tool that prints it, does not replace it."""
    if shape & FROM_TOOL:
        return not earlier & FROM_TOOL
    if shape & (FROM_USER | ENTRY):
        return False
    return bool(earlier & ENTRY or (same_session and earlier & FROM_USER))
