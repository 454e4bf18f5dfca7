"""How close in meaning each document is to a query, and the embedding that must come first."""

from __future__ import annotations

import logging
import re
import threading
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from citemem import forks
from citemem.index.keys import SEQ_BITS
from citemem.index.terms import terms
from citemem.lru import LRU
from citemem.search.query.analysis import speakers_in
from citemem.search.query.dates import named_period

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from citemem.protocols.index import Index, Vectors
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore
    from citemem.search.semantic.backlog import Backlog
    from citemem.search.semantic.embedder import Embedder, Probe

_FEW = 32
_PATIENCE_SECONDS = 0.5
"""A turn waits so long for `_FEW` new texts, so that what was just saved is found by meaning."""
_MOST_UNEMBEDDED = 256
"""With so many documents still to embed, closeness would only favour the others."""
_QUERY_END = 1000
"""Of a longer query, this many characters from each end are embedded."""
_EMBEDDINGS_KEPT = 256
_WORD = re.compile(r"(\w+)(['’]s\b)?")

_log = logging.getLogger("citemem")


class _Embedding:
    """One query's embedding, which may still be under way."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._probe: Probe | None = None
        self._thread: threading.Thread | None = None

    def run(self, embedder: Embedder) -> None:
        self._probe = embedder.query(self.text)

    def start(self, embedder: Embedder, store: ScopedStore) -> None:
        def run() -> None:
            with _by_words_on_failure(store):
                self.run(embedder)

        # A new thread starts on an idle core. A pool's thread is woken on the caller's.
        thread = threading.Thread(target=run, name="citemem-query")
        try:
            thread.start()
        except RuntimeError:  # the interpreter is ending, or has too many
            run()
        else:
            self._thread = thread

    def probe(self) -> Probe | None:
        """Waits for it. None if the model failed."""
        if self._thread:
            self._thread.join()
        return self._probe


class Closeness:
    """One query's closeness to the documents in scope: near 0 if unrelated, whatever the model.

    Its first use may wait for the model, so do the work on the query's terms before it.
    """

    def __init__(self, vectors: Vectors, embedding: _Embedding) -> None:
        self._vectors, self._probe = vectors, embedding.probe

    @property
    def trust(self) -> float:
        """From 0 to 1: how well the model tells texts apart in the query's script."""
        return probe.trust if (probe := self._probe()) else 0

    def nearest(self, kinds: Collection[str], limit: int) -> dict[int, float]:
        return self._vectors.nearest(probe.vector, kinds, limit) if (probe := self._probe()) else {}

    def of(self, keys: Collection[int]) -> dict[int, float]:
        """Keys that are unembedded, or stand for no document, are left out."""
        return self._vectors.products(probe.vector, keys) if (probe := self._probe()) else {}

    def compare(self, keys: Collection[int]) -> tuple[dict[int, float], dict[int, float]]:
        """What `of` returns, and how each of those keys stands out from the others."""
        from citemem.search.semantic.contrast import contrasts

        if not (probe := self._probe()):
            return {}, {}
        products, vectors = self._vectors.closest_parts(probe.vector, keys)
        standing_out = contrasts(probe.plain, vectors) if products else []
        return products, dict(zip(products, standing_out, strict=True))


class Meanings:
    """An embedder, loaded on first use, with its backlog and the queries that it embedded."""

    def __init__(self, embedder: Any) -> None:
        self._given = embedder
        self._backlog: Backlog | None = None
        self._lock = forks.thread_lock()
        self._embeddings: LRU[str, _Embedding] = LRU(_EMBEDDINGS_KEPT)
        """By a query's text."""

    def prepare(self, store: ScopedStore, query: Query) -> None:
        """Embeds the query and sees to new texts. If the model fails, terms alone are searched."""
        with _by_words_on_failure(store):
            backlog = self._loaded()
            text, missing, wanted = store.read(partial(_survey, backlog.embedder.name, query))
            done = backlog.embed_soon(store) if missing and not query.wait else None
            known = self._embeddings.get(query.text)
            if not (known and known.text == text and known.probe()):
                embedding = _Embedding(text)
                # A read must not be held open for a service, but can go on beside a local model.
                if backlog.embedder.is_local:
                    embedding.start(backlog.embedder, store)
                else:
                    embedding.run(backlog.embedder)
                self._embeddings.set(query.text, embedding)
            if missing and query.wait:
                backlog.embed_all(store)
            elif done and wanted and missing <= _FEW:
                done.wait(_PATIENCE_SECONDS)

    def closeness(self, query: Query, index: Index) -> Closeness | None:
        """Within the read that follows `prepare`. None if the search must go by terms alone."""
        known = self._embeddings.get(query.text)
        if known is None or self._backlog is None:
            return None
        vectors = index.vectors(self._backlog.embedder.name)
        if len(vectors.missing(_MOST_UNEMBEDDED)) == _MOST_UNEMBEDDED:
            return None
        return Closeness(vectors, known)

    def embed(self, store: ScopedStore) -> None:
        """Returns once everything that the scope sees has its vectors."""
        self._loaded().embed_all(store)

    def stop(self) -> None:
        """Ends the work in the background. A later search starts it again."""
        if self._backlog:
            self._backlog.stop()

    def _loaded(self) -> Backlog:
        from citemem.search.semantic.backlog import Backlog
        from citemem.search.semantic.embedder import Embedder

        with self._lock:
            self._backlog = self._backlog or Backlog(Embedder(self._given))
            return self._backlog


@contextmanager
def _by_words_on_failure(store: ScopedStore) -> Iterator[None]:
    from citemem.search.semantic.embedder import EmbeddingFailed

    try:
        yield
    except EmbeddingFailed as error:
        _log.warning("%s This search may find only what shares words with the query.", error)
        store.reporter().outage("embed", error)


def _survey(model: str, query: Query, reader: Reader) -> tuple[str, int, bool]:
    """The text to embed, how many documents wait, and whether any is of another session."""
    index = reader.index
    missing = index.vectors(model).missing(_FEW + 1)
    running = index.number(query.skip[0]) if missing and query.skip else None
    wanted = any(key >> SEQ_BITS != running for key in missing)
    return _first_person_text(query, speakers_in(query.text, index)), len(missing), wanted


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
    if len(text) > 2 * _QUERY_END:
        return f"{text[:_QUERY_END]}\n{text[-_QUERY_END:]}"
    return text
