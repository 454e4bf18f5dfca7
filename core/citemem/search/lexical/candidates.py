"""The second stage: the few keys that are worth a full score."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from citemem.index.keys import SEQ_BITS, SEQ_MASK
from citemem.search.lexical.evidence import ASKED, HELD, STRENGTH, heaviest, seed_count

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Set

    from citemem.index.keys import Traits
    from citemem.protocols.index import Index
    from citemem.search.lexical.evidence import Evidence
    from citemem.search.query.analysis import Question

_LENT = HELD | STRENGTH
_ANSWERING = 3
"""How much the terms of a question promise for its answer. People seldom repeat them."""
_NEAR, _FAR = (-1, 1, 2), range(-4, 9)
"""Steps from a message that holds terms to others that may be meant: if many do, and if few."""


class Candidates(NamedTuple):
    traits: dict[int, Traits]
    session_best: dict[int, int]
    """By session number: the most bits of `STRENGTH` in one of the session's best messages."""
    is_complete: bool
    """Whether every key that holds a term is among them."""


def choose(
    question: Question,
    evidence: Evidence,
    index: Index,
    depth: int,
    also: Callable[[], Iterable[int]],
    without: Set[int],
) -> Candidates:
    """About `depth` keys that hold the terms or are near those that do, and those of `also`.

    That is called last, since it may wait for an embedder that is running meanwhile.
    """
    prose, traffic = _less(evidence.prose, without), _less(evidence.traffic, without)
    seeds = _holding_most(_less(evidence.contenders, without), seed_count(depth), index)
    promise = _promise(
        _with_neighbours(seeds, question, evidence, depth) - without, question, evidence
    )
    keys = {*leading(promise, depth, index), *_holding_most(traffic, depth // 8, index)}
    if question.dated:
        # With nothing else to go by, as in "what did we do yesterday?", any of them may be it.
        dated = [key for key in question.dated if key not in without]
        dated.sort(key=lambda k: -2 * prose.get(k, 0).bit_count() - prose.get(k - 1, 0).bit_count())
        keys.update(dated[:depth])
    session_best: dict[int, int] = {}
    for key in seeds:
        session, strength = key >> SEQ_BITS, (prose[key] & STRENGTH).bit_count()
        if strength > session_best.get(session, 0):
            session_best[session] = strength
    keys.update(also())
    is_complete = prose.keys() <= keys and traffic.keys() <= keys
    return Candidates(index.traits(keys - without), session_best, is_complete)


def bearing(
    standing: list[int], question: Question, evidence: Evidence, index: Index, depth: int
) -> list[int]:
    """The instructions and preferences that may apply. They seldom use the query's words."""
    near = evidence.prose.keys() & standing
    if not (question.is_keywords or question.between_people):
        near.update(key for key in standing for step in _NEAR if key + step in evidence.prose)
    return leading(_promise(near, question, evidence), depth // 5, index)


def _less(found: dict[int, int], without: Set[int]) -> dict[int, int]:
    return (
        {key: planes for key, planes in found.items() if key not in without} if without else found
    )


def _holding_most(found: dict[int, int], count: int, index: Index) -> list[int]:
    return list(found) if len(found) <= count else leading(heaviest(found, count), count, index)


def _with_neighbours(
    seeds: list[int], question: Question, evidence: Evidence, depth: int
) -> set[int]:
    """The seeds and the keys around them. Some may not exist, as those past a session's end."""
    messages = [key for key in seeds if key & SEQ_MASK]
    if question.is_lookup:
        near = {key + 1 for key in messages if evidence.prose[key] & ASKED}
    elif 3 * len(seeds) > depth:
        near = {key + step for key in messages for step in _NEAR}
    else:
        near = {key + step for key in messages for step in _FAR if (key & SEQ_MASK) + step > 0}
    near.update(seeds)
    return {key for key in near if key not in question.skipped} if question.skipped else near


def _promise(keys: set[int], question: Question, evidence: Evidence) -> dict[int, int]:
    """A rough score from what each key holds, and what it holds together with its neighbours."""
    planes_of = evidence.prose.get
    answering = _ANSWERING if question.between_people else 1
    promise: dict[int, int] = {}
    previous = own = following = 0
    last = None
    for key in sorted(keys):
        if key - 1 == last:  # then all but one were looked up for the key before
            second, previous, own = previous, own, following
        else:
            second, previous, own = planes_of(key - 2, 0), planes_of(key - 1, 0), planes_of(key, 0)
        following = planes_of(key + 1, 0)
        bits = own.bit_count() + ((second | previous | own | following) & _LENT).bit_count()
        if previous > _LENT:  # only then can it ask about a term
            bits += answering * (previous & ASKED).bit_count()
        promise[key], last = bits, key
    return promise


def leading(weights: Mapping[int, float], count: int, index: Index) -> list[int]:
    """About `count` keys with the most weight.

    Ties go to the latest and never by the key alone, which depends on the order of indexing.
    """
    if len(weights) <= count:
        return list(weights)
    least = sorted(weights.values())[-count]
    keys = [key for key, weight in weights.items() if weight >= least]
    if len(keys) <= count + count // 4:
        return keys
    sure = [key for key in keys if weights[key] > least]
    if 2 * len(sure) >= count:
        return sure
    return [*sure, *index.latest(set(keys).difference(sure), count - len(sure))]
