"""Adding the hits of shared spaces to a user's own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from heapq import merge
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from citemem.model.entry import Entry, Hit

if TYPE_CHECKING:
    from citemem.protocols.retriever import Query
    from citemem.scoped_store import ScopedStore

Retrieve = Callable[["ScopedStore", "Query"], list[Hit]]

_MOST_RECALLED = 3
_DECAY = 0.9
"""Each of a space's hits counts for this much of the one before, so that many cannot bury a few."""


class _Ranked(NamedTuple):
    merit: float
    hit: Hit
    space: str | None = None


def merged(store: ScopedStore, query: Query, own: list[Hit], retrieve: Retrieve) -> list[Hit]:
    """Each side keeps its order. A tie goes to the user's own."""
    kinds = tuple(kind for kind in query.kinds if kind != "message")
    limit = min(query.limit, _MOST_RECALLED) if query.for_recall else query.limit
    asked = replace(query, kinds=kinds, limit=limit, skip=None)
    found = {
        space.name: hits
        for space in (store.spaces if kinds else ())
        if (hits := space.attempt(lambda shared: retrieve(shared, asked)))
    }
    if not found:
        return own
    by_rank = any(hits[0].score is None for hits in (own, *found.values()) if hits)
    sides = [_ranked(own, None, by_rank), *(_ranked(found[name], name, by_rank) for name in found)]
    best = islice(merge(*sides, key=lambda ranked: -ranked.merit), query.limit)
    return [
        hit.shared_from(space, score=merit) if space and isinstance(hit, Entry) else hit
        for merit, hit, space in best
    ]


def _ranked(hits: Sequence[Hit], space: str | None, by_rank: bool) -> Iterator[_Ranked]:
    """Where a retriever gives no scores, the sides take turns."""
    for rank, hit in enumerate(hits):
        score = 1 if by_rank else hit.score or 0
        yield _Ranked(score * _DECAY**rank if space or by_rank else score, hit, space)
