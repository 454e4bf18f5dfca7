"""Retrieval by exact keyword overlap."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from citemem.index.keys import CODE_BITS
from citemem.index.terms import keyword_term
from citemem.model.entry import Entry, Hit

if TYPE_CHECKING:
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Reader


def asked_keywords(query: Query) -> set[str]:
    """The keyword terms of a query. Plain text stands for itself and for each of its words."""
    text = query.text
    keywords = query.keywords or {text, *text.split(","), *text.replace(",", " ").split()}
    return {keyword_term(keyword) for keyword in keywords if keyword.strip()}


class ExactKeywords:
    """Finds the lessons and facts that share the most keywords or tags with the query.

    Only case and spacing may differ. Of equals, the one that was recorded first wins.
    """

    def search(self, query: Query, reader: Reader) -> list[Hit]:
        index = reader.index
        found = index.postings(asked_keywords(query), query.kinds)
        overlap = Counter(posting >> CODE_BITS for run in found.values() for posting in run)
        if not overlap or query.limit < 1:
            return []
        least = overlap.most_common(query.limit)[-1][1]
        hits = index.hits([key for key, count in overlap.items() if count >= least])
        entries = {key: hit for key, hit in hits.items() if hit.kind != "message"}
        best = sorted(entries, key=lambda key: (-overlap[key], _file_order(entries[key])))
        return [entries[key] for key in best[: query.limit]]


def _file_order(entry: Entry) -> tuple[str, float, int, str]:
    created = 0 if entry.kind == "lesson" else entry.created.timestamp()
    return entry.kind, created, len(entry.id), entry.id
