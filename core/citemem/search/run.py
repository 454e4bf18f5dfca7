"""Builds a query, chooses the retriever, and checks what it returns."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, cast

from citemem import clock, limits
from citemem.errors import InvalidInput, StoreError
from citemem.model import validation
from citemem.model.entry import Hit
from citemem.model.kinds import KINDS
from citemem.protocols.retriever import PreparingRetriever, Query, Retriever
from citemem.search.reranking import reranked, widened
from citemem.text.measure import shorten, well_formed
from citemem.text.secrets import redact

if TYPE_CHECKING:
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore, Space
    from citemem.search.semantic.meaning import Meanings
    from citemem.settings import Settings


def retriever_for(settings: Settings) -> Retriever:
    chosen = settings.retriever
    if chosen is not None and not isinstance(chosen, str):
        return chosen
    if chosen == "keywords":
        from citemem.search.keywords import ExactKeywords

        return ExactKeywords()
    from citemem.search.lexical.retriever import Ranked

    if settings.embedder is None:
        return Ranked()
    from citemem.search.semantic.meaning import Meanings

    return Ranked(Meanings(settings.embedder))


def meanings(store: ScopedStore) -> Meanings | None:
    """The embedder's side of the default retriever, if that is in use and has one."""
    return getattr(store.retriever, "meanings", None)


def query_for(
    store: ScopedStore,
    text: str,
    limit: int,
    kinds: Sequence[str] | None = None,
    now: datetime | None = None,
    **rest: Any,
) -> Query:
    if not isinstance(text, str):
        raise InvalidInput(f"A query must be text; got {text!r:.60}.")
    wanted = KINDS if kinds is None else validation.choices("kinds", kinds, KINDS)
    if chosen := rest.get("filter"):
        wanted = tuple(filter(chosen.admits, wanted))
    # Masked like what is stored, since an embedder may send it to a service.
    if own := store.settings.redact:  # before the cut, which could leave half of what it looks for
        text = own(shorten(well_formed(text), 2 * limits.QUERY_BYTES))
    text = redact(shorten(well_formed(text), limits.QUERY_BYTES))
    return Query(
        text,
        tuple(kind for kind in store.settings.kinds if kind in wanted),
        min(validation.whole_number("limit", limit, 1), limits.HITS),
        clock.now() if now is None else clock.parse(now),
        **rest,
    )


def search(store: ScopedStore, query: Query, *, spaces: bool = False) -> list[Hit]:
    """The hits, best first, from a read of their own. `spaces` adds those of shared spaces."""
    reranker = store.settings.reranker
    wide = widened(query) if reranker else query
    prepare(store, wide)
    found = store.read(lambda reader: hits(store, wide, reader))
    if spaces:
        found = with_shared(store, wide, found)
    if reranker and found:
        found = reranked(reranker, query.text, found)[: query.limit]
    return found


def with_shared(store: ScopedStore, query: Query, own: list[Hit]) -> list[Hit]:
    if not store.spaces:
        return own
    from citemem.search.spaces import merged

    return merged(store, query, own, _in_space)


def _in_space(space: Space, query: Query, store: ScopedStore) -> list[Hit]:
    from citemem.search.space_reader import space_reader

    with suppress(StoreError):  # one that cannot take vectors is searched by its words
        prepare(store, query)
    return store.read(lambda reader: hits(store, query, space_reader(space, reader, query.text)))


def prepare(store: ScopedStore, query: Query) -> None:
    """Lets the retriever do its slow work, such as embedding, before a read begins."""
    if query.kinds and query.text.strip() and hasattr(store.retriever, "prepare"):
        cast(PreparingRetriever, store.retriever).prepare(store, query)


def hits(store: ScopedStore, query: Query, reader: Reader) -> list[Hit]:
    """The hits, within a read that the caller has begun after calling `prepare`."""
    if not query.kinds or not query.text.strip():
        return []
    expired = reader.expired_keys(query.now) if query.for_recall else frozenset[int]()
    if query.filter or expired:
        from citemem.search.filtering import filtered

        found: Sequence[Hit] = filtered(store.retriever, query, reader, expired)
    else:
        found = store.retriever.search(query, reader)
    # A retriever from outside the project gets no say in what a scope may see.
    return [
        hit
        for hit in found
        if hit.kind in query.kinds
        and store.scope.sees(hit.project)
        and not (hit.kind == "message" and hit.hidden)
    ][: query.limit]
