"""The default retriever: what a query names or pastes, then what ranks best."""

from __future__ import annotations

from math import exp
from typing import TYPE_CHECKING

from citemem.index.wording import wording_of
from citemem.model.entry import Hit
from citemem.search import exact, known_errors
from citemem.search.lexical import recall_gate
from citemem.search.lexical.ranking import Place, Ranking
from citemem.search.query.analysis import analyse
from citemem.search.reranking import with_score

if TYPE_CHECKING:
    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore
    from citemem.search.query.analysis import Question
    from citemem.search.semantic.meaning import Meanings

_BESIDE_OUTRIGHT = 3
"""How many other hits recall adds to what a turn names or pastes."""
_MIDDLE_SCORE, _SCORE_SPREAD = 8.0, 3.0
"""The ranker's score that a hit shows as 0.5, and how much more it takes to show 0.73."""


class Ranked:
    """Ranks entries and messages by their words, and by their `meanings` if it is given those."""

    def __init__(self, meanings: Meanings | None = None) -> None:
        self.meanings = meanings

    def prepare(self, store: ScopedStore, query: Query) -> None:
        if self.meanings:
            self.meanings.prepare(store, query)

    def search(self, query: Query, reader: Reader) -> list[Hit]:
        question = analyse(query, reader.index)
        if not question.kinds or (query.for_recall and recall_gate.is_small_talk(question)):
            return []
        ranking = self.ranking(query, question, reader.index)
        outright = _outright(query, question, reader)
        if query.for_recall:
            ranked = recall_gate.relevant(ranking, reader.index)
            if outright:
                del ranked[_BESIDE_OUTRIGHT:]
        else:
            places = ranking.places(query.limit)[: query.limit]
            hits = reader.index.hits([place.key for place in places]) if places else {}
            ranked = [(place, hits[place.key]) for place in places if place.key in hits]
        return _in_order(outright, ranked, ranking)[: query.limit]

    def ranking(self, query: Query, question: Question, index: Index) -> Ranking:
        closeness = self.meanings.closeness(query, index) if self.meanings else None
        return Ranking(query, question, index, closeness)


def _outright(query: Query, question: Question, reader: Reader) -> list[Hit]:
    """What the query names; then where the text that it pastes was seen, and any fix."""
    found = exact.named(query, question, reader)
    if "message" not in question.kinds:
        return found
    if known := known_errors.seen_before(reader, query.text, query.skip):
        return [*found, known.message, *filter(None, [known.fix])]
    quoted = known_errors.quoted(reader, query.text, query.skip)
    # People repeat their own requests, but paste a tool's output only to talk about it.
    if quoted and (quoted.role == "tool" or not query.for_recall):
        found.append(quoted)
    return found


def _in_order(outright: list[Hit], ranked: list[tuple[Place, Hit]], ranking: Ranking) -> list[Hit]:
    """Each hit once, with its score."""
    others = {
        ranking.traits[place.key][4] if hit.kind == "message" else hit.key: (place, hit)
        for place, hit in ranked
    }
    first = []
    for identity, hit in {_identity(hit): hit for hit in outright}.items():
        repeats = others.pop(identity)[0].repeats if identity in others else 1
        first.append(_scored(hit, 1.0, repeats))
    return first + [_scored(hit, _shown_score(at), at.repeats) for at, hit in others.values()]


def _identity(hit: Hit) -> object:
    return wording_of(hit) if hit.kind == "message" else hit.key


def _shown_score(place: Place) -> float:
    return 1 / (1 + exp((_MIDDLE_SCORE - place.score) / _SCORE_SPREAD))


def _scored(hit: Hit, score: float, repeats: int) -> Hit:
    if hit.kind == "message":
        hit.repeats = repeats
    return with_score(hit, score)
