"""The retriever for `embedder=`: `Ranked`, with each text's meaning as further evidence."""

from __future__ import annotations

import logging
import re
from functools import partial
from typing import TYPE_CHECKING, Any

from citemem import forks
from citemem.errors import StoreError
from citemem.index.document import searched_text
from citemem.index.terms import terms
from citemem.lru import LRU
from citemem.model.entry import Hit
from citemem.search.lexical import recall_gate
from citemem.search.lexical.retriever import Ranked, breadth, load, rank
from citemem.search.lexical.scoring import gather, pool
from citemem.search.lexical.weights import Weights
from citemem.search.query.analysis import read, speakers_in
from citemem.search.query.dates import named_period

if TYPE_CHECKING:
    from collections.abc import Collection

    from citemem.protocols.index import Index, Vectors
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore
    from citemem.search.query.analysis import Question
    from citemem.search.semantic.embedder import Embedder, Probe

_BATCH = 256
_END = 1000
"""Of a longer text, this many characters from each end are embedded."""
_UNRELATED = 0.08
_CLOSE = 0.2
_MOST_TIED = 5000
_PROBES_KEPT = 256
_WORD = re.compile(r"(\w+)(['’]s\b)?")

_log = logging.getLogger("citemem")


class Semantic:
    """Finds what shares no word with the query. The model is loaded by the first search."""

    def __init__(self, embedder: Any, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()
        self._given = embedder
        self._embedder: Embedder | None = None
        self._lock = forks.thread_lock()
        self._probes: LRU[str, Probe] = LRU(_PROBES_KEPT)

    def prepare(self, store: ScopedStore, query: Query) -> None:
        """Embeds the query and all that is new. If the model fails, terms alone are searched."""
        from citemem.search.semantic.embedder import EmbeddingFailed

        try:
            embedder = self._loaded()
            text, missing = store.read(partial(_to_embed, embedder.name, query))
            if self._probes.get(text) is None:
                self._probes.set(text, embedder.query(text))
            _embed_backlog(store, embedder, missing)
        except EmbeddingFailed as error:
            _log.warning("%s This search may find only what shares words with the query.", error)

    def search(self, query: Query, reader: Reader) -> list[Hit]:
        from citemem.search.semantic.blend import blend

        index, weights = reader.index, self.weights
        question = read(query, index, weights)
        probe = self._probes.get(_first_person_text(query, question.speakers))
        if probe is None or self._embedder is None:
            return Ranked(weights).search(query, reader)
        if query.for_recall and recall_gate.is_small_talk(question):
            return []
        vectors, wanted = index.vectors(self._embedder.name), breadth(query)
        # What was written since `prepare`, or what the model failed on, is found by its terms.
        if len(unembedded := vectors.missing(_BATCH)) == _BATCH:
            return Ranked(weights).search(query, reader)
        nearest = _nearest(vectors, probe.vector, query, question, index)
        by_terms = gather(question, index, weights, wanted, list(nearest))
        products = vectors.products(probe.vector, by_terms.keys() | nearest.keys())
        products.update(dict.fromkeys(by_terms.keys() & unembedded, 0))
        # How close the closest text comes depends more on the query than on the texts.
        scale = probe.trust / max([_CLOSE, *nearest.values()]) / 2
        keep = len(products) if question.dated or question.skipped else pool(question, wanted)
        scores = blend(by_terms, products, weights.wording**probe.trust, scale, weights, keep)
        ranked = rank(query, question, scores, index, weights)
        if query.for_recall:
            ranked = recall_gate.relevant(
                question, scores, ranked, nearest if probe.trust > 0.5 else {}
            )
        return load(ranked, query, index)

    def _loaded(self) -> Embedder:
        from citemem.search.semantic.embedder import Embedder

        with self._lock:
            self._embedder = self._embedder or Embedder(self._given)
            return self._embedder


def _to_embed(model: str, query: Query, reader: Reader) -> tuple[str, dict[int, str]]:
    index = reader.index
    return _first_person_text(query, speakers_in(query.text, index)), _missing(model, reader)


def _first_person_text(query: Query, speakers: Collection[str]) -> str:
    """The query as its speaker would put it, since names and dates would swamp its meaning."""

    def first_person(word: re.Match[str]) -> str:
        named = word[1].isascii() and not set(speakers).isdisjoint(terms(word[1]))
        return ("my" if word[2] else "I") if named else word[0]

    text = _WORD.sub(first_person, query.text) if speakers else query.text
    if period := named_period(text, query.now):
        start = text.lower().find(period.words)
        rest = text[:start] + text[start + len(period.words) :]
        text = rest if rest.strip() else text
    return _both_ends(text)


def _both_ends(text: str) -> str:
    return text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"


def _missing(model: str, reader: Reader) -> dict[int, str]:
    return _texts(reader.index.vectors(model).missing(_BATCH), reader)


def _texts(keys: Collection[int], reader: Reader) -> dict[int, str]:
    hits = reader.index.hits(keys) if keys else {}
    # Services refuse an empty text.
    return {key: _both_ends(searched_text(hit)).strip() or "." for key, hit in hits.items()}


def _embed_backlog(store: ScopedStore, embedder: Embedder, missing: dict[int, str]) -> None:
    while missing:
        texts = list(dict.fromkeys(missing.values()))
        made = dict(zip(texts, embedder.texts(texts), strict=True))
        vectors = {key: made[text].tobytes() for key, text in missing.items()}
        store.write(partial(_save, embedder.name, missing, vectors))
        if len(missing) < _BATCH:
            return
        saved, missing = missing, store.read(partial(_missing, embedder.name))
        if missing == saved:
            raise StoreError("The store did not keep the vectors that it was given.")


def _save(
    model: str, texts: dict[int, str], vectors: dict[int, bytes], reader: Reader, changes: Changes
) -> None:
    # If the index was rebuilt meanwhile, the keys may stand for other texts.
    current = _texts(list(texts), reader)
    changes.vectors[model] = {key: vectors[key] for key in current if current[key] == texts[key]}


def _nearest(
    vectors: Vectors, vector: bytes, query: Query, question: Question, index: Index
) -> dict[int, float]:
    """The closest keys. What the model can still see takes no place among them."""
    wanted = breadth(query)
    limit = 2 * wanted
    while True:
        found = vectors.nearest(vector, query.kinds, limit)
        products = {key: value for key, value in found.items() if key not in question.skipped}
        # Only beyond the last tie is it certain which keys are the closest.
        furthest = max(min(found.values(), default=0), _UNRELATED)
        enough = sum([value > furthest for value in products.values()]) >= wanted
        if enough or len(found) < limit or furthest == _UNRELATED or limit > _MOST_TIED:
            break
        limit *= 8
    best = _best(products, wanted, index)
    if question.dated:
        best.update(_best(vectors.products(vector, question.dated), wanted // 2, index))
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
