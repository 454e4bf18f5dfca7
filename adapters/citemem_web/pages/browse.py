"""Listing and searching."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from citemem import Hit
from citemem.index.document import searched_text
from citemem.index.terms import content_terms
from citemem.model.fields import searchable
from citemem.model.kinds import ENTRY_KINDS
from citemem.render.excerpt import excerpt
from citemem.text.measure import canonical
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
    counts = {} if query else memory._store.read(lambda r: {k: r.count([k]) for k in kinds})
    hits: Sequence[Hit]
    if kind == "forgotten":
        part = canonical(query)
        hits = [entry for entry in memory.forgotten() if part in searchable(entry)]
        hits = (pager := Pager.of(visit, len(hits))).cut(hits)
    elif query:
        hits = memory.search(query, _HITS, kinds=chosen) or _containing(visit, query, chosen)
        hits = (pager := Pager.of(visit, len(hits), 25)).cut(hits)
    else:
        pager = Pager.of(visit, sum(counts[k] for k in chosen))
        hits = memory._store.read(lambda r: r.entries(chosen, limit=pager.size, offset=pager.start))
    wanted = content_terms(query)
    values = {"query": query, "kind": kind, "kinds": kinds, "counts": counts, "pager": pager}
    return Page("browse", {**values, "rows": [_row(hit, wanted) for hit in hits], "most": _HITS})


def _containing(visit: Visit, query: str, kinds: Sequence[str]) -> Sequence[Hit]:
    """People also type an id, or part of a word."""
    return visit.memory._store.read(
        lambda reader: (
            [entry]
            if (entry := reader.entry(query)) and entry.kind in kinds
            else reader.entries(kinds, containing=query, limit=_HITS)
        )
    )


def _row(hit: Hit, wanted: Set[str]) -> Row:
    def brief(text: str) -> list[Run]:
        return matches(excerpt(text, wanted, _EXCERPT_BYTES), wanted)

    if hit.kind == "message":
        return Row(hit, brief(searched_text(hit)), [])
    body = "" if hit.text == hit.heading else hit.text
    # Without a query, only the start of a body can be shown, so the rest need not be read.
    return Row(hit, brief(hit.heading), brief(body if wanted else body[: _EXCERPT_BYTES * 2]))
