"""Adding the hits of shared spaces to a user's own.

Scores from two stores cannot be compared: each rests on its own store's term rarity, and in a large
space some lesson has a keyword of any query. So each side keeps its order, and the next hit comes
from the side whose next holds more of the query's terms.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import merge
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from citemem.index.document import searched_text
from citemem.index.folding import unaccented
from citemem.index.terms import content_terms
from citemem.model.entry import Hit

if TYPE_CHECKING:
    from citemem.protocols.retriever import Query
    from citemem.scoped_store import ScopedStore, Space

Retrieve = Callable[["Space", "Query", "ScopedStore"], list[Hit]]

_MOST_RECALLED = 3
_STEP = 0.08
"""The share of the terms that each place on its own side costs a hit, so that equals take turns."""
_READ_CHARS = 2000


class _Placed(NamedTuple):
    merit: float
    hit: Hit
    space: str | None


def merged(store: ScopedStore, query: Query, own: list[Hit], retrieve: Retrieve) -> list[Hit]:
    """A space takes at most half of the places that the user's own could fill, and loses a tie."""
    own = [hit for hit in own if not _is_mistaken(hit, store, query.text)]
    kinds = tuple(kind for kind in query.kinds if kind != "message")
    room = max(query.limit - len(own), (query.limit + 1) // 2)
    limit = min(room, _MOST_RECALLED) if query.for_recall else room
    asked = replace(query, kinds=kinds, limit=limit, skip=None)
    found = {
        space.name: hits
        for space in (store.spaces if kinds else ())
        if (hits := space.attempt(store, partial(retrieve, space, asked)))
    }
    if not found:
        return own
    # Stemming may change a word's last letter, as from "delivery" to "deliveri".
    wanted = {term[:-1] if len(term) > 4 else term for term in content_terms(query.text)}
    sides = (_placed(hits, space, wanted) for space, hits in [(None, own), *found.items()])
    return _labelled(list(islice(merge(*sides, key=lambda each: -each.merit), query.limit)))


def _is_mistaken(hit: Hit, store: ScopedStore, text: str) -> bool:
    """Whether it is the user's `memory-3`, found because the text names `support/memory-3`."""
    if hit.kind == "message" or hit.id not in text:
        return False
    shared = sum(text.count(f"{space.name}/{hit.id}") for space in store.spaces)
    return shared == text.count(hit.id)


def _placed(hits: Sequence[Hit], space: str | None, wanted: set[str]) -> Iterator[_Placed]:
    for rank, hit in enumerate(hits):
        is_named_outright = hit.score == 1
        yield _Placed((1 if is_named_outright else _share(hit, wanted)) - _STEP * rank, hit, space)


def _share(hit: Hit, wanted: set[str]) -> float:
    """Plain substrings are close enough here, and far quicker than making the hit's terms."""
    speaker = hit.name if hit.kind == "message" and hit.name else ""
    text = unaccented(f"{speaker} {searched_text(hit)[:_READ_CHARS]}").lower()
    return sum([stem in text for stem in wanted]) / (len(wanted) or 1)


def _labelled(places: list[_Placed]) -> list[Hit]:
    """A space's scores are brought between those of their neighbours. The user's own stay."""
    hits: list[Hit] = []
    own_scores = (each.hit.score or 0 for each in places if each.space is None)
    next_own = next(own_scores, 0)
    for _, hit, space in places:
        if space is None:
            next_own = next(own_scores, 0)
        elif hit.kind != "message":
            previous = (hits[-1].score if hits else None) or 1
            score = hit.score and min(max(hit.score, next_own), previous)
            hit = hit.shared_from(space, score=score)
        hits.append(hit)
    return hits
