"""Running a retriever so that a filter applies before the cut to the limit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from citemem.index.filters import Filter
from citemem.search.narrowed import NarrowedIndex, NarrowedReader
from citemem.search.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Set

    from citemem.model.entry import Hit
    from citemem.protocols.retriever import Query, Retriever
    from citemem.protocols.store import Reader

_SMALL_STORE = 300
"""With so few documents, all of them can be candidates."""
_MOST_ASKED = 10_000_000


def filtered(retriever: Retriever, query: Query, reader: Reader, expired: Set[int]) -> list[Hit]:
    """The best hits that pass the query's filter, less the entries with the `expired` keys."""
    chosen, whole = query.filter or Filter(), reader.index
    selection = Selection(whole, chosen, query.kinds, expired)
    size = sum(whole.tally(query.kinds).values()) if query.filter else 0
    is_narrow = size > _SMALL_STORE and selection.list_if_narrow(size)
    index = NarrowedIndex(whole, selection, size, strict=is_narrow)

    def passes(hit: Hit) -> bool:
        has_expired = hit.kind != "message" and hit.is_expired_at(query.now)
        return chosen.passes(hit) and not (query.for_recall and has_expired)

    asked = query
    while True:
        found = retriever.search(asked, cast("Reader", NarrowedReader(reader, index, passes)))
        kept = list(filter(passes, found))
        if len(kept) >= query.limit:
            return kept
        if asked.limit <= len(found) < _MOST_ASKED:  # a retriever with an index of its own
            asked = replace(asked, limit=4 * asked.limit)
        elif not query.for_recall and index.may_hold_more():
            selection.list_keys()
            index = NarrowedIndex(whole, selection, size, strict=True)
        else:
            return kept
