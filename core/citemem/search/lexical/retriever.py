"""The default retriever: the query's terms, then who spoke, when, and in what form."""

from __future__ import annotations

from functools import lru_cache
from math import log
from typing import TYPE_CHECKING

from citemem.index import document, word_lists
from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Hit
from citemem.search.lexical import recall_gate, recency
from citemem.search.lexical.scoring import gather, held, pool
from citemem.search.lexical.weights import Weights
from citemem.search.query.analysis import Question, read

if TYPE_CHECKING:
    from collections.abc import Sequence

    from citemem.index.keys import Traits
    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Reader

_SEQ = (1 << SEQ_BITS) - 1
_WEEK = 7 * 24 * 3600 * 10**6
_LITERAL = 3.0
"""For holding all the terms of a query that is only keywords."""
_RIVALS = 10
"""How many of the best hits may overrule each other."""


class Ranked:
    """Ranks entries and messages with no model."""

    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()

    def search(self, query: Query, reader: Reader) -> list[Hit]:
        index = reader.index
        question = read(query, index, self.weights)
        if query.for_recall and recall_gate.is_small_talk(question):
            return []
        scores = gather(question, index, self.weights, breadth(query))
        keys = rank(query, question, scores, index, self.weights)
        if query.for_recall:
            keys = recall_gate.relevant(question, scores, keys)
        return load(keys, query, index)


def breadth(query: Query) -> int:
    """How many hits to look for. The first few are the same under any smaller limit."""
    return max(query.limit, _RIVALS)


def load(keys: list[int], query: Query, index: Index) -> list[Hit]:
    keys = keys[: query.limit]
    hits = index.hits(keys) if keys else {}
    return [hits[key] for key in keys if key in hits]


def rank(
    query: Query, question: Question, scores: dict[int, float], index: Index, weights: Weights
) -> list[int]:
    """Keys, best first. Of equals, the later comes first."""
    traits = _candidates(question, scores, breadth(query), index, weights)
    speakers = _speaker_bonuses(question, {each[3] for each in traits.values()}, weights)
    personal = not question.speakers and not word_lists.FIRST_PERSON.isdisjoint(question.said)
    shapes = _shape_bonuses(weights, question.expects, personal)
    opening, spans, terse = weights.opening, question.spans, question.terse
    literal = held(question, traits) if terse else {}
    ranked = []
    for key, (at, origin, shape, speaker) in traits.items():
        score = scores.get(key, 0) + shapes[shape] + speakers[speaker] + opening / (key & _SEQ or 4)
        if spans:
            score += weights.period * _nearness(at, spans)
        if terse:
            score += _LITERAL * question.share(literal[key])
        ranked.append((score, at, origin, key))
    ranked.sort(reverse=True)
    keys = [each[3] for each in ranked]
    if recency.wants_current(question):
        rivals = {key: score for score, _, _, key in ranked[:_RIVALS]}
        keys[:_RIVALS] = recency.newer_first(question, rivals, traits, speakers)
    return keys


def _candidates(
    question: Question, scores: dict[int, float], wanted: int, index: Index, weights: Weights
) -> dict[int, Traits]:
    """The traits of the keys that are worth a full score."""
    size = pool(question, wanted)
    if question.dated:
        # With nothing else to go by, as in "what did we do yesterday?", any of them may be it.
        bare = dict.fromkeys(question.dated[:size], weights.period)
        dated = scores.keys() & question.dated
        scores = bare | scores | {key: scores[key] + weights.period for key in dated}
    if question.skipped:
        scores = {key: score for key, score in scores.items() if key not in question.skipped}
    keys = sorted(scores, key=scores.__getitem__, reverse=True)
    traits: dict[int, Traits] = {}
    start = 0
    # Terms also reach keys that do not exist, such as those past the end of a session.
    while start < len(keys) and len(traits) < 2 * wanted:
        end = min(start + size, len(keys))
        while end < len(keys) and scores[keys[end]] == scores[keys[end - 1]]:
            end += 1
        traits.update(index.traits(keys[start:end]))
        start = end
    return traits


def _speaker_bonuses(question: Question, speakers: set[str], weights: Weights) -> dict[str, float]:
    """The first speaker that a question names is usually its subject."""
    bonuses = dict.fromkeys(speakers, 0.0)
    for place, (name, count) in enumerate(question.speakers.items()):
        # Naming one of many speakers says more than naming one of two.
        bonus = weights.speaker * (1 + log(max(1, question.size / count / 2)) / 4)
        for speaker in speakers:
            if not bonuses[speaker] and name in speaker.split():
                bonuses[speaker] = bonus / 2 if place else bonus
    return bonuses


class _ShapeBonuses(dict[int, float]):
    def __init__(self, weights: Weights, expects: int, personal: bool) -> None:
        self._weights, self._expects, self._personal = weights, expects, personal

    def __missing__(self, shape: int) -> float:
        weights = self._weights
        telling = (shape ^ document.ASKS) & (
            document.TIMED | document.NAMING | document.PERSONAL | document.ASKS
        )
        own = self._personal and shape & (document.FROM_USER | document.ENTRY)
        self[shape] = bonus = (
            weights.telling * telling.bit_count()
            + weights.length * min(shape >> document.FLAG_BITS, 6)
            + weights.expected * bool(shape & self._expects)
            + weights.speaker * 0.6 * bool(own)
            + weights.tool * bool(shape & document.FROM_TOOL)
            + weights.entry * bool(shape & document.ENTRY)
        )
        return bonus


_shape_bonuses = lru_cache(maxsize=16)(_ShapeBonuses)


def _nearness(at: int, spans: Sequence[tuple[int, int]]) -> float:
    """People tell of a day on that day, or in the week after."""
    if any(start <= at < end for start, end in spans):
        return 1
    return 0.3 if any(end <= at < end + _WEEK for _, end in spans) else 0
