"""Listing and searching."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from citemem import Entry, Hit, InvalidInput, NotFound
from citemem.kit import ENTRY_KINDS, content_terms, field_texts, snippet
from citemem_web.highlight import Run, matches
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_HITS = 200
"""Every page of a search ranks the same number, so that no hit is on two pages or on none."""
_EXCERPT_BYTES = 280


class Row(NamedTuple):
    hit: Hit
    heading: list[Run]
    body: list[Run]


def show(visit: Visit) -> Page:
    memory, query = visit.memory, visit.query.get("q", "").strip()
    kinds: list[str] = [k for k in memory.settings.kinds if query or k in ENTRY_KINDS]
    kind = visit.query.get("kind", "")
    kind = kind if kind in (*kinds, "forgotten") else ""
    chosen = [kind] if kind else kinds
    counts = {} if query else {each: memory.count(each) for each in kinds}
    hits: Sequence[Hit]
    if kind == "forgotten":
        hits = [entry for entry in memory.forgotten() if _holds_each_word(entry, query)]
        hits = (pager := Pager.of(visit, len(hits))).cut(hits)
    elif query:
        hits = memory.search(query, _HITS, kinds=chosen) or _containing(visit, query, chosen)
        hits = (pager := Pager.of(visit, len(hits), 25)).cut(hits)
    else:
        pager = Pager.of(visit, sum(counts[k] for k in chosen))
        hits = memory.entries(chosen, limit=pager.size, offset=pager.start)
    values = {"query": query, "kind": kind, "kinds": kinds, "counts": counts, "pager": pager}
    return Page("browse", {**values, "rows": [_row(hit, query) for hit in hits], "most": _HITS})


def _containing(visit: Visit, query: str, kinds: Sequence[str]) -> Sequence[Hit]:
    """People also type an id, or part of a word."""
    kinds = [kind for kind in kinds if kind in ENTRY_KINDS]
    with suppress(NotFound, InvalidInput):
        if (entry := visit.memory.get(query)).kind in kinds:
            return [entry]
    return visit.memory.entries(kinds, containing=query, limit=_HITS)


def _holds_each_word(entry: Entry, query: str) -> bool:
    text = " ".join([entry.id, *field_texts(entry).values()]).casefold()
    return all(word in text for word in query.casefold().split())


def _row(hit: Hit, query: str) -> Row:
    wanted = content_terms(query)

    def brief(text: str) -> list[Run]:
        return matches(snippet(text, query, _EXCERPT_BYTES), wanted)

    if hit.kind == "message":
        return Row(hit, brief(hit.text), [])
    body = "" if hit.text == hit.heading else hit.text
    # Without a query, only the start of a body can be shown, so the rest need not be read.
    return Row(hit, brief(hit.heading), brief(body if wanted else body[: _EXCERPT_BYTES * 2]))
