"""The retriever for `embedder=`: `Ranked`, with each text's meaning as further evidence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from citemem.model.entry import Hit
from citemem.search.lexical import recall_gate
from citemem.search.lexical.retriever import Ranked, breadth, load, rank
from citemem.search.lexical.scoring import gather, pool
from citemem.search.lexical.weights import Weights
from citemem.search.query.analysis import read
from citemem.search.semantic.meaning import Closeness, Meanings

if TYPE_CHECKING:
    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore
    from citemem.search.query.analysis import Question

_UNRELATED = 0.08
_CLOSE = 0.2
_MOST_TIED = 5000


class Semantic:
    """Finds what shares no word with the query. The model is loaded by the first search."""

    def __init__(self, embedder: Any, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()
        self.meanings = Meanings(embedder)

    def prepare(self, store: ScopedStore, query: Query) -> None:
        self.meanings.prepare(store, query)

    def search(self, query: Query, reader: Reader) -> list[Hit]:
        from citemem.search.semantic.blend import blend

        index, weights = reader.index, self.weights
        if (closeness := self.meanings.closeness(query, index)) is None:
            return Ranked(weights).search(query, reader)
        question, wanted = read(query, index, weights), breadth(query)
        if query.for_recall and recall_gate.is_small_talk(question):
            return []
        nearest = _nearest(closeness, query, question, index)
        by_terms = gather(question, index, weights, wanted, list(nearest))
        products = closeness.of(by_terms.keys() | nearest.keys())
        # What is yet to be embedded is found by its terms.
        products.update(dict.fromkeys(by_terms.keys() & closeness.unembedded, 0))
        # How close the closest text comes depends more on the query than on the texts.
        scale = closeness.trust / max([_CLOSE, *nearest.values()]) / 2
        keep = len(products) if question.dated or question.skipped else pool(question, wanted)
        scores = blend(by_terms, products, weights.wording**closeness.trust, scale, weights, keep)
        ranked = rank(query, question, scores, index, weights)
        if query.for_recall:
            ranked = recall_gate.relevant(
                question, scores, ranked, nearest if closeness.trust > 0.5 else {}
            )
        return load(ranked, query, index)


def _nearest(
    closeness: Closeness, query: Query, question: Question, index: Index
) -> dict[int, float]:
    """The closest keys. What the model can still see takes no place among them."""
    wanted = breadth(query)
    limit = 2 * wanted
    while True:
        found = closeness.nearest(query.kinds, limit)
        products = {key: value for key, value in found.items() if key not in question.skipped}
        # Only beyond the last tie is it certain which keys are the closest.
        furthest = max(min(found.values(), default=0), _UNRELATED)
        enough = sum([value > furthest for value in products.values()]) >= wanted
        if enough or len(found) < limit or furthest == _UNRELATED or limit > _MOST_TIED:
            break
        limit *= 8
    best = _best(products, wanted, index)
    if question.dated:
        best.update(_best(closeness.of(question.dated), wanted // 2, index))
    return best


def _best(products: dict[int, float], count: int, index: Index) -> dict[int, float]:
    """The greatest, and of equals the latest."""
    related = {key: value for key, value in products.items() if value > _UNRELATED}
    if len(related) <= count:
        return related
    least = sorted(related.values())[-count]
    best = {key: value for key, value in related.items() if value > least}
    tied = [key for key, value in related.items() if value == least]
    room = count - len(best)
    return best | dict.fromkeys(tied if len(tied) == room else index.latest(tied, room), least)
