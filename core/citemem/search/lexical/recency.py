"""Puts what was said later ahead of what it may overrule. It only reorders the best hits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.index import word_lists
from citemem.index.document import (
    BARE_QUESTION,
    CHANGING,
    ENTRY,
    EXPLAINS,
    FROM_TOOL,
    FROM_USER,
    TIMED,
)
from citemem.search.lexical.signals import speaker_signals

if TYPE_CHECKING:
    from citemem.index.keys import Traits
    from citemem.search.lexical.evidence import Evidence
    from citemem.search.lexical.ranking import Place
    from citemem.search.query.analysis import Question

RIVALS = 10
"""How many of the best hits may overrule each other."""
_CENTRAL = 0.6
"""A hit can be overruled if it holds this share of the question."""
_TOUCHES = 0.3
"""A hit that tells of a change need hold only this share of what the earlier one does."""
_MOST_BEHIND, _MOST_BEHIND_FOR_KEYWORDS = 5.0, 12.0
"""No hit passes one whose score is higher by more than this. Keywords' scores lie further apart."""


def newer_first(
    places: list[Place], question: Question, evidence: Evidence, traits: dict[int, Traits]
) -> list[Place]:
    """Reorders places that are best first. Each position keeps its score."""
    if not _wants_current(question):
        return places
    rivals = places[:RIVALS]
    held = {place.key: evidence.held(place.key) for place in rivals}
    speakers = speaker_signals(question, {traits[key][3] for key in held})
    share = evidence.share
    most_behind = _MOST_BEHIND_FOR_KEYWORDS if question.is_keywords else _MOST_BEHIND

    def overrules(place: Place, rival: Place) -> bool:
        at, origin, shape, speaker, _ = traits[place.key]
        rival_at, rival_origin, rival_shape, rival_speaker, _ = traits[rival.key]
        same_session = origin == rival_origin
        is_later = at > rival_at or (at == rival_at and same_session and place.key > rival.key)
        if (
            not is_later
            or speakers[speaker] < speakers[rival_speaker]
            or place.score < rival.score - most_behind
        ):
            return False
        terms, rival_terms = held[place.key], held[rival.key]
        if shape & CHANGING:
            return share(terms & rival_terms) >= _TOUCHES * share(rival_terms)
        return not (rival_terms & ~terms or _only_relays(shape, rival_shape, same_session))

    ordered: list[Place] = []
    central: list[Place] = []
    for place in rivals:
        position = len(ordered)
        if central and held[place.key] and not traits[place.key][2] & BARE_QUESTION:
            beaten = [ordered.index(rival) for rival in central if overrules(place, rival)]
            position = min(beaten, default=position)
        ordered.insert(position, place)
        if share(held[place.key]) >= _CENTRAL:
            central.append(place)
    if ordered == rivals:
        return places
    rescored = [new._replace(score=old.score) for new, old in zip(ordered, rivals, strict=True)]
    return rescored + places[RIVALS:]


def _wants_current(question: Question) -> bool:
    """Whether it asks how things are, rather than how they were, when or why."""
    if not word_lists.PRESENT.isdisjoint(question.terms):
        return True
    # "When is the opening?" asks how things are.
    asks_when = question.expects == TIMED and "is" not in question.terms
    about_past = question.spans or not word_lists.PAST.isdisjoint(question.terms)
    return not (asks_when or about_past or question.expects == EXPLAINS)


def _only_relays(shape: int, earlier: int, same_session: bool) -> bool:
    """A reply that echoes a statement, or a tool that prints it, does not replace it."""
    if shape & FROM_TOOL:
        return not earlier & FROM_TOOL
    if shape & (FROM_USER | ENTRY):
        return False
    return bool(earlier & ENTRY or (same_session and earlier & FROM_USER))
