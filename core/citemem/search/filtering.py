"""Running a retriever so that a filter applies before the cut to the limit."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from citemem.index.filters import Filter
from citemem.search.narrowed import SMALL_STORE, NarrowedIndex, NarrowedReader, TooFewPass
from citemem.search.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Set

    from citemem.model.entry import Hit
    from citemem.protocols.retriever import Query, Retriever
    from citemem.protocols.store import Reader

_MOST_ASKED = 10_000_000


def filtered(retriever: Retriever, query: Query, reader: Reader, expired: Set[int]) -> list[Hit]:
    """The best hits that pass the query's filter, less the entries with the `expired` keys."""
    chosen, whole = query.filter or Filter(), reader.index
    selection = Selection(whole, chosen, query.kinds, expired)
    size = sum(whole.tally(query.kinds).values())

    def passes(hit: Hit) -> bool:
        has_expired = hit.kind != "message" and hit.is_expired_at(query.now)
        return chosen.passes(hit) and not (query.for_recall and has_expired)

    def found_in(index: NarrowedIndex, asked: Query) -> list[Hit]:
        narrowed = cast("Reader", NarrowedReader(reader, index, passes))
        while True:
            found = retriever.search(asked, narrowed)
            kept = list(filter(passes, found))
            if len(kept) >= query.limit or not asked.limit <= len(found) < _MOST_ASKED:
                return kept
            asked = replace(asked, limit=4 * asked.limit)  # it has an index of its own

    if size <= SMALL_STORE or not selection.list_if_narrow(size):
        with suppress(TooFewPass):
            index = NarrowedIndex(whole, selection, size, strict=False)
            hits = found_in(index, replace(query, share_passing=selection.share))
            if len(hits) >= query.limit or query.for_recall or not index.may_hold_more():
                return hits
        selection.list_keys()
    return found_in(NarrowedIndex(whole, selection, size, strict=True), query)
