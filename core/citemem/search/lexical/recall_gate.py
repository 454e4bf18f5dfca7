"""Which hits are worth putting into a prompt that did not ask for them."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from citemem.index import word_lists
from citemem.index.terms import STOP_TERMS, is_character, is_pair
from citemem.search.lexical.scoring import held, is_entry

if TYPE_CHECKING:
    from collections.abc import Mapping

    from citemem.search.query.analysis import Question

_JUDGED = 6
"""How many of the best hits decide whether the turn brings anything to mind."""
_COVERAGE = 0.52
_CLOSE = 0.42
"""The closeness of meaning that does as well as coverage."""
_TAIL = 0.25
"""Hits with less than this share of the best one's evidence are dropped."""
_WHOLE = 5
"""A long turn is about several things. This many rare terms count as all of one."""
_IDLE = word_lists.SMALL_TALK | word_lists.LIGHT | STOP_TERMS


def is_small_talk(question: Question) -> bool:
    """Whether the turn has no subject, like a greeting or "ok, go on"."""
    if _asks_for_period(question):
        return False
    subject = _subject(question)
    if not word_lists.SMALL_TALK.isdisjoint(question.said) or len(question.said) <= 3:
        subject -= word_lists.PLEASANTRY
    return not subject


def relevant(
    question: Question,
    scores: Mapping[int, float],
    keys: list[int],
    meanings: Mapping[int, float] | None = None,
) -> list[int]:
    """The ranked keys without the weak ones, or none if even the best are chance matches."""
    if not keys:
        return []
    # The more a store holds, the more of any request's words it holds by chance.
    strictness = question.size / (question.size + 8)
    if question.speakers:
        strictness *= 0.3
    elif not word_lists.REMINDER.isdisjoint(question.said):
        strictness *= 0.55
    best = keys[:_JUDGED]
    closest = max([meanings.get(key, 0) for key in best]) if meanings else 0
    if not (
        _asks_for_period(question)
        or (question.keywords and is_entry(keys[0]))
        or closest >= _CLOSE * (0.4 + 0.6 * strictness)
        or _coverage(question, best) >= _COVERAGE * strictness
    ):
        return []
    least = _TAIL * max([scores.get(key, 0) for key in keys])
    dated = set(question.dated)
    return [key for key in keys if scores.get(key, 0) >= least or key in dated]


def _asks_for_period(question: Question) -> bool:
    """As in "what happened last week?", but not "how are you today?"."""
    return bool(question.dated) and not word_lists.RECOUNT.isdisjoint(question.said)


def _is_idle(term: str) -> bool:
    return term in _IDLE or (is_pair(term) and _IDLE.issuperset(term))


def _subject(question: Question) -> set[str]:
    others = {*question.speakers, *question.period_terms, *question.grammar}
    return {term for term in question.sought if not (_is_idle(term) or term in others)}


def _coverage(question: Question, keys: list[int]) -> float:
    """The greatest share of the turn's subject that one hit holds, with its neighbours."""
    subject = _subject(question)
    weights = {match.term: match.weight for match in question.matches}
    # A pair that straddles two words is in no store, so its absence says nothing.
    parts = [
        weights.get(term, question.unmatched) * (0.6 if is_character(term) else 1)
        for term in subject
        if not is_pair(term)
    ]
    if not parts:
        return 0
    counted = [
        (1 << place, match.weight * (0.6 if is_character(match.term) else 1), match.term)
        for place, match in enumerate(question.matches)
        if match.term in subject
    ]
    around = {key: [key] if is_entry(key) else [key, key - 1, key - 2, key + 1] for key in keys}
    bits = held(question, {each for near in around.values() for each in near}, alike=True)
    best = 0.0
    for key, near in around.items():
        nearby = reduce(or_, [bits[each] for each in near])
        found = [(bit, weight, term) for bit, weight, term in counted if nearby & bit]
        share = sum([weight * (1 if bits[key] & bit else 0.8) for bit, weight, _ in found])
        # Two words rarely meet by chance.
        words = sum([not is_character(term) for _, _, term in found])
        best = max(best, share * (1.4 if words > 1 else 1))
    return best / min(sum(parts), _WHOLE * question.unmatched)
