"""Scores the candidates for one query, and puts them in order."""

from __future__ import annotations

from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from citemem.index.document import BARE_QUESTION, CALLS, FROM_TOOL, wording_term
from citemem.index.keys import CODE_BITS, SEQ_MASK
from citemem.search.exact import with_keywords
from citemem.search.lexical import recency
from citemem.search.lexical.candidates import choose, leading
from citemem.search.lexical.evidence import gather
from citemem.search.lexical.signals import meaning_signals, measure
from citemem.search.lexical.weights import weights
from citemem.search.query.matches import find_matches, outside

if TYPE_CHECKING:
    from collections.abc import Iterator, Set

    from citemem.index.keys import Traits
    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.search.lexical.candidates import Candidates
    from citemem.search.query.analysis import Question
    from citemem.search.semantic.meaning import Closeness

DEPTH = 48
"""About how many keys get a full score, unless the limit is large."""
_DEEPEST = 50_000
_NEAREST = 20
"""How many keys are candidates for their meaning alone."""
_UNRELATED, _CLOSE = 0.08, 0.2
_NO_ANSWER = BARE_QUESTION | CALLS | FROM_TOOL
_ONLY_ASKS = 1.0
_EXACT_KEYWORD = 30.0
"""For each of an entry's keywords in the query: more than anything else can give."""
_ALL_KEYWORDS = 4.0
"""For holding every term of a query that is only keywords. Holding some earns as much again."""


Scored = tuple[float, int, int, int]
"""A score, and what breaks ties: `at`, `origin` and the key."""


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
        self._limit, self._depth = query.limit, max(DEPTH, 3 * query.limit)
        self.keywords = with_keywords(query, question, index)
        """How many of the query's exact keywords each entry has."""
        self.matches = find_matches(question, index)
        self.evidence = gather(question, self.matches.found, self._depth)
        self.nearest = self._nearest(closeness) if closeness else {}
        """The keys that are closest in meaning, and how close."""
        self.trust = round(closeness.trust, 1) if closeness else 0
        self.traits: dict[int, Traits] = {}

    def places(self) -> list[Place]:
        """At least `limit` places if there are so many, best first."""
        depth, known_repeats, places = self._depth, set[int](), list[Place]()
        while True:
            candidates = self.candidates(depth, known_repeats)
            scored = self._scored(candidates)
            repeated, single = self._collapsed(scored, known_repeats)
            places += repeated
            enough = len(single) >= self._limit and 3 * len(single) >= len(scored)
            if enough or candidates.is_complete or depth > _DEEPEST:
                break
            # Repeats took the room, or the keys tied so that few were chosen.
            depth *= 2 if repeated else 4
        if places:
            single = sorted(places + single, key=self._order, reverse=True)
        return recency.newer_first(single, self.question, self.evidence, self.traits)

    def candidates(self, depth: int, without: Set[int] = frozenset()) -> Candidates:
        also = [*self.nearest, *leading(self.keywords, depth, self._index)]
        return choose(self.question, self.evidence, self._index, depth, also, without)

    def measured(self, candidates: Candidates) -> Iterator[tuple[int, int, int, tuple[float, ...]]]:
        """Each candidate's key, voice, shape and signals, those of meaning included."""
        rows = measure(self.question, self.evidence, candidates)
        if not self._closeness or not candidates.traits:
            return rows
        keys = {key + step for key in candidates.traits if key & SEQ_MASK for step in (-2, -1, 1)}
        products = self._closeness.of(keys.union(candidates.traits))
        # How close the closest text comes depends more on the query than on the texts.
        closest = max([_CLOSE, *self.nearest.values()])
        closeness = {key: product / closest for key, product in products.items()}
        usual = sorted(closeness.values())[len(closeness) // 2] if closeness else 0
        return (
            (key, voice, shape, signals + meaning_signals(key, closeness, usual))
            for key, voice, shape, signals in rows
        )

    def opens_session(self) -> bool:
        """Whether the model can see no more of the running session than the turn itself."""
        skipped = self.question.skipped
        return not skipped or not self._index.traits(skipped[1:4])

    def _scored(self, candidates: Candidates) -> list[Scored]:
        question, traits = self.question, candidates.traits
        self.traits |= traits
        model = weights(self.trust)
        by_voice, form_score = model.by_voice, model.form_score
        expects, about_user, is_keywords = (
            question.expects,
            question.about_user,
            question.is_keywords,
        )
        scores = {}
        for key, voice, shape, signals in self.measured(candidates):
            score = sum(map(mul, by_voice[voice], signals))
            score += form_score(voice, shape, expects, about_user)
            if key in self.keywords:
                score += _EXACT_KEYWORD * self.keywords[key]
            if is_keywords:
                share = self.evidence.share(self.evidence.held(key))
                score += _ALL_KEYWORDS * (share + (share == 1))
            scores[key] = score
        for key in [key for key in scores if traits[key][2] & BARE_QUESTION]:
            # An answer is worth what its question is, though it may share no word with the query.
            is_answered = key + 1 in scores and not traits[key + 1][2] & _NO_ANSWER
            if is_answered and key in self.evidence.prose:
                scores[key + 1] = max(scores[key + 1], scores[key])
            scores[key] -= _ONLY_ASKS
        scored = [(score, traits[key][0], traits[key][1], key) for key, score in scores.items()]
        return sorted(scored, reverse=True)

    def _collapsed(
        self, scored: list[Scored], known_repeats: set[int]
    ) -> tuple[list[Place], list[Place]]:
        """A place for each message that is repeated, and for the others. Adds to the known."""
        by_wording: dict[int, list[Place]] = {}
        for score, _, _, key in scored:
            by_wording.setdefault(self.traits[key][4], []).append(Place(key, score, 1))
        groups = {wording_term(each): group for each, group in by_wording.items() if len(group) > 1}
        repeated = []
        if groups:
            for term, run in self._index.postings(groups, ["message"]).items():
                keys = [posting >> CODE_BITS for posting in outside(run, self.question.skipped)]
                known_repeats.update(keys)
                best = groups[term][0]
                repeated.append(Place(self._latest_like(best.key, keys), best.score, len(keys)))
        return repeated, [group[0] for group in by_wording.values() if len(group) == 1]

    def _latest_like(self, best: int, repeats: list[int]) -> int:
        """The latest repeat, unless the question picks out another by its number or its time."""
        held = self.evidence.held
        if self.question.spans or not held(best):
            return best
        [latest] = self._index.latest([key for key in repeats if held(key) == held(best)], 1)
        self.traits |= self._index.traits([latest])
        return latest

    def _order(self, place: Place) -> Scored:
        return (place.score, *self.traits[place.key][:2], place.key)

    def _nearest(self, closeness: Closeness) -> dict[int, float]:
        """What the model can still see takes no place among them."""
        question, wanted = self.question, max(_NEAREST, self._limit)
        limit = 2 * wanted
        while True:
            found = closeness.nearest(question.kinds, limit)
            # Only beyond the last tie is it certain which keys are the closest.
            is_all = len(found) < limit
            furthest = _UNRELATED if is_all else max(min(found.values()), _UNRELATED)
            sure = {
                key: product
                for key, product in found.items()
                if product > furthest and key not in question.skipped
            }
            if len(sure) >= wanted or furthest == _UNRELATED or limit > _DEEPEST:
                break
            limit *= 8
        nearest = self._closest(sure, wanted)
        if question.dated:
            nearest |= self._closest(closeness.of(question.dated), wanted // 2)
        return nearest

    def _closest(self, products: dict[int, float], count: int) -> dict[int, float]:
        return {key: products[key] for key in leading(products, count, self._index)}
