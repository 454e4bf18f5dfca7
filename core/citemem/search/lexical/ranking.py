"""Scores the candidates for one query, and puts them in order."""

from __future__ import annotations

from math import sqrt
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from citemem.index.document import BARE_QUESTION, CALLS, FROM_TOOL
from citemem.search.exact import KeywordTerms
from citemem.search.lexical import recency
from citemem.search.lexical.candidates import bearing, choose, leading
from citemem.search.lexical.closeness import meaning_signals, nearest_keys
from citemem.search.lexical.evidence import gather
from citemem.search.lexical.repeats import Repeats
from citemem.search.lexical.signals import measure
from citemem.search.lexical.weights import weights
from citemem.search.query.matches import find_matches

if TYPE_CHECKING:
    from collections.abc import Iterator, Set

    from citemem.index.keys import Traits
    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.search.lexical.candidates import Candidates
    from citemem.search.query.analysis import Question
    from citemem.search.semantic.meaning import Closeness

_SMALL_STORE, _LARGE_STORE, _MOST_GROWTH = 3000, 10_000, 4
_DEEPEST = 50_000
_SPARE, _LEAST_YIELD = 1.4, 0.08
_NO_ANSWER = BARE_QUESTION | CALLS | FROM_TOOL
_ONLY_ASKS = 1.0
"""What a bare question loses, so that it comes after its answer."""
_EXACT_KEYWORD = 30.0
"""For each of an entry's keywords in the query: more than anything else can give."""
_ALL_KEYWORDS = 4.0
"""For holding every term of a query that is only keywords. Holding some earns as much again."""


Scored = tuple[float, int, int, int, int]
"""A score; what breaks ties: `at`, `origin` and the key; and the wording."""


class Place(NamedTuple):
    """One hit, which stands for `repeats` messages."""

    key: int
    score: float
    repeats: int


class Ranking:
    """What is known of one question's candidates."""

    def __init__(
        self, query: Query, question: Question, index: Index, closeness: Closeness | None
    ) -> None:
        self.question, self._index, self._closeness = question, index, closeness
        self._limit = query.limit
        usual = max(_usual_depth(query, question, alone=not closeness), 3 * query.limit)
        self._enough = max(query.limit, usual // 4)
        """With fewer distinct hits than this, it looks deeper."""
        self.depth = max(usual, _deeper(self._enough, query.share_passing))
        """About how many keys are considered for a full score."""
        keywords = KeywordTerms.of(query, question)
        self.matches = find_matches(question, index, also=[*keywords.whole, *keywords.parts])
        self.keywords = keywords.entries(self.matches.postings, question, index)
        """How many of the query's exact keywords each entry has."""
        self.evidence = gather(question, self.matches.found, self.depth, alone=not closeness)
        self.traits: dict[int, Traits] = {}
        self._nearest: dict[int, float] | None = None

    def nearest(self) -> dict[int, float]:
        """The keys that are closest in meaning, and how close."""
        if self._nearest is None and self._closeness:
            self._nearest = nearest_keys(self._closeness, self.question, self._index, self._limit)
        return self._nearest or {}

    @property
    def trust(self) -> float:
        return round(self._closeness.trust, 1) if self._closeness else 0

    def places(self, count: int) -> list[Place]:
        """The best `count` places, or a few more, best first."""
        depth, repeats = self.depth, Repeats(self._index, self.question, self.evidence)
        best_by_wording: dict[int, Scored] = {}
        while True:
            candidates = self.candidates(depth, repeats.known_keys())
            for scored in self._scored(candidates):
                if best_by_wording.setdefault(scored[4], scored)[3] != scored[3]:
                    repeats.add(scored[4])
            if len(best_by_wording) >= self._enough or candidates.is_complete or depth > _DEEPEST:
                break
            # A filter or repeats took the room, or so many keys tied that few were chosen.
            depth = max(2 * depth, _deeper(depth, len(best_by_wording) / self._enough))
            self.evidence = self.evidence._replace(contenders=self.evidence.prose)
        places, best = [], sorted(best_by_wording.values(), reverse=True)
        for score, _, _, key, wording in best[: max(count, recency.RIVALS)]:
            shown, total = repeats.standing_for(key, wording)
            if shown not in self.traits:
                self.traits |= self._index.traits([shown])
            places.append(Place(shown, score, total))
        return recency.newer_first(places, self.question, self.evidence, self.traits)

    def candidates(self, depth: int, without: Set[int] = frozenset()) -> Candidates:
        question, evidence, index = self.question, self.evidence, self._index

        def also() -> list[int]:
            standing = bearing(self.matches.standing, question, evidence, index, depth)
            return [*standing, *leading(self.keywords, depth, index), *self.nearest()]

        return choose(question, evidence, index, depth, also, without)

    def measured(self, candidates: Candidates) -> Iterator[tuple[int, int, int, tuple[float, ...]]]:
        """Each candidate's key, voice, shape and signals, those of meaning included."""
        rows = measure(self.question, self.evidence, candidates)
        if not self._closeness or not candidates.traits:
            return rows
        meant = meaning_signals(self._closeness, candidates.traits, self.nearest())
        return ((key, voice, shape, signals + meant[key]) for key, voice, shape, signals in rows)

    def _scored(self, candidates: Candidates) -> list[Scored]:
        question, traits = self.question, candidates.traits
        self.traits |= traits
        model = weights(self.trust)
        by_voice, form_score = model.by_voice, model.form_score
        kind, is_keywords = question.kind, question.is_keywords
        keywords, scores, bare_questions = self.keywords, {}, []
        for key, voice, shape, signals in self.measured(candidates):
            score = sum(map(mul, by_voice[voice], signals), form_score(voice, shape, kind))
            if key in keywords:
                score += _EXACT_KEYWORD * keywords[key]
            if is_keywords:
                share = self.evidence.share(self.evidence.held(key))
                score += _ALL_KEYWORDS * (share + (share == 1))
            if shape & BARE_QUESTION:
                bare_questions.append(key)
            scores[key] = score
        for key in bare_questions:
            # An answer is worth what its question is, though it may share no word with the query.
            is_answered = key + 1 in scores and not traits[key + 1][2] & _NO_ANSWER
            if is_answered and key in self.evidence.prose:
                scores[key + 1] = max(scores[key + 1], scores[key])
            scores[key] -= _ONLY_ASKS
        scored = [
            (scores[key], at, origin, key, wording)
            for key, (at, origin, _, _, wording) in traits.items()
        ]
        return sorted(scored, reverse=True)


def _deeper(count: int, share_kept: float) -> int:
    """How many keys to look at so as to keep `count`, with some to spare for bad luck."""
    return round(_SPARE * count / max(share_kept, _LEAST_YIELD))


def _usual_depth(query: Query, question: Question, *, alone: bool) -> int:
    """Where more candidates stopped being worth their time, on the labelled sets.

    In a small chat, a faint match nearby often leads to an answer that has none of the terms.
    In a large store more texts match by chance, so terms that are `alone` need more candidates.
    """
    # A filter makes a large store look small, and has costs of its own.
    if question.size < _SMALL_STORE and not question.with_agent:
        return 50 if query.filter else 110
    growth = min(sqrt(max(question.size / _LARGE_STORE, 1)), _MOST_GROWTH) if alone else 1
    return round(growth * (30 if question.between_people else 72))
