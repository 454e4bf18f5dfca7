"""Listing, searching and filtering."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from citemem import Entry, Hit, InvalidInput, NotFound
from citemem.kit import ENTRY_KINDS, content_terms, field_texts, snippet, terms_to_show
from citemem_web.highlight import Run, matches
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_HITS = 200
"""Every page of a search ranks the same number, so that no hit is on two pages or on none."""
_EXCERPT_BYTES = 280
_FILTERS = ("tags", "where", "since", "until", "roles")


class Row(NamedTuple):
    hit: Hit
    heading: list[Run]
    body: list[Run]


def show(visit: Visit) -> Page:
    query = visit.query.get("q", "").strip()
    kinds: list[str] = [k for k in visit.memory.settings.kinds if query or k in ENTRY_KINDS]
    kind = visit.query.get("kind", "")
    kind = kind if kind in (*kinds, "forgotten") else ""
    # Only a search finds messages, and only current entries are in the index that filters read.
    offered = () if kind == "forgotten" else _FILTERS if query else _FILTERS[:-1]
    asked = visit.asked(offered)
    values = {"query": query, "kind": kind, "kinds": kinds, "offered": offered, "asked": asked}
    try:
        found = _found(visit, query, kind, kinds, _filters(asked))
    except InvalidInput as error:
        return Page("browse", {**values, "error": error, "counts": {}}, 400)
    return Page("browse", {**values, **found, "error": None, "most": _HITS})


def _found(
    visit: Visit, query: str, kind: str, kinds: list[str], filters: dict[str, Any]
) -> dict[str, object]:
    memory, chosen = visit.memory, [kind] if kind else kinds
    counts = {} if query else {each: memory.count(each, **filters) for each in kinds}
    hits: Sequence[Hit]
    if kind == "forgotten":
        hits = [entry for entry in memory.forgotten() if _holds_each_word(entry, query)]
        hits = (pager := Pager.of(visit, len(hits))).cut(hits)
    elif query:
        hits = memory.search(query, _HITS, kinds=chosen, **filters)
        hits = hits or _containing(visit, query, chosen, filters)
        hits = (pager := Pager.of(visit, len(hits), 25)).cut(hits)
    else:
        pager = Pager.of(visit, sum(counts[k] for k in chosen))
        hits = memory.entries(chosen, limit=pager.size, offset=pager.start, **filters)
    return {"counts": counts, "pager": pager, "rows": [_row(hit, query) for hit in hits]}


def _filters(asked: Mapping[str, str]) -> dict[str, Any]:
    filters: dict[str, Any] = dict(asked)
    if "roles" in asked:
        filters["roles"] = [asked["roles"]]
    if "where" in asked:
        filters["where"] = _metadata(asked["where"])
    return filters


def _metadata(text: str) -> dict[str, list[object]]:
    """From "channel=email, order=7". A person cannot tell 7 from "7", so either passes."""
    where: dict[str, list[object]] = {}
    for pair in filter(str.strip, text.split(",")):
        key, equals, value = map(str.strip, pair.partition("="))
        if not equals:
            raise InvalidInput(f"Write metadata like channel=email; got {pair.strip()!r:.60}.")
        where.setdefault(key, []).append(value)
        with suppress(ValueError, RecursionError):
            if not isinstance(scalar := json.loads(value), list | dict):
                where[key].append(scalar)
    return where


def _containing(
    visit: Visit, query: str, kinds: Sequence[str], filters: dict[str, Any]
) -> Sequence[Hit]:
    """People also type an id, or part of a word."""
    kinds = [kind for kind in kinds if kind in ENTRY_KINDS]
    with suppress(NotFound, InvalidInput):
        if not filters and (entry := visit.memory.get(query)).kind in kinds:
            return [entry]
    if "roles" in filters:
        return []
    return visit.memory.entries(kinds, containing=query, limit=_HITS, **filters)


def _holds_each_word(entry: Entry, query: str) -> bool:
    """In any order and form, or as a part of a longer word."""
    text = " ".join([entry.id, entry.wording, *field_texts(entry).values()]).casefold()
    missing = [word for word in query.casefold().split() if word not in text]
    return all((terms := content_terms(word)) and terms <= content_terms(text) for word in missing)


def _row(hit: Hit, query: str) -> Row:
    def brief(text: str) -> list[Run]:
        shown = snippet(text, query, _EXCERPT_BYTES)
        return matches(shown, terms_to_show(query, shown))

    if hit.kind == "message":
        return Row(hit, brief(hit.text), [])
    body = "" if hit.text == hit.heading else hit.text
    # Without a query, only the start of a body can be shown, so the rest need not be read.
    return Row(hit, brief(hit.heading), brief(body if query else body[: _EXCERPT_BYTES * 2]))
