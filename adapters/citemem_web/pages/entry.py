"""An entry beside the conversation it came from, and its revisions."""

from typing import NamedTuple

from citemem import Entry, InvalidInput, NotFound
from citemem_web import fields
from citemem_web.conversation import Source, source
from citemem_web.highlight import Run
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_CONTEXT = 2
_MOST_MESSAGES = 30


class Revision(NamedTuple):
    entry: Entry
    previous: Entry | None
    changes: dict[str, list[Run]]


def revisions(visit: Visit) -> list[Entry]:
    """Those of the entry that the query names, oldest first.

    Notes can share a name. `of` gives the note's project; `near`, one that sees the note.
    """
    id, of = visit.query.get("id", ""), visit.query.get("of")
    memory = visit.within(near := visit.query.get("near", of), every=True)
    history = [entry for entry in memory.history(id) if entry.kind in memory.settings.kinds]
    for project in (near, of):
        if found := [e for e in history if e.kind != "note" or e.project == project]:
            return found
    raise NotFound(f"No entry has, or had, the id {id!r:.80}.")


def current(visit: Visit) -> Entry:
    entry = revisions(visit)[-1]
    if entry.ended:
        why = "deleted" if entry.ended == "revised" else entry.ended
        raise InvalidInput(f"This {entry.kind} was {why} meanwhile.")
    return entry


def show(visit: Visit) -> Page:
    space, slash, _ = (id := visit.query.get("id", "")).partition("/")
    if slash and space in visit.spaces and not visit.space:  # a user only reads a space
        history = [visit.memory.space(space).get(id)]
    else:
        history = revisions(visit)
    entry = history[-1]
    # Latest first in both lists, since the latest citation backs the current text.
    cited = Pager.of(visit, 0 if entry.ended else len(entry.citations), 5, "citations")
    indexes = cited.cut(range(cited.total)[::-1])
    sources = [citation(visit, entry, index, _CONTEXT, _MOST_MESSAGES) for index in indexes]
    revised = Pager.of(visit, len(history), 10, "revisions")
    steps = revised.cut(list(zip(history, [None, *history], strict=False))[::-1])
    return Page(
        "entry",
        {
            "entry": entry,
            "is_read_only": entry.space != visit.space,
            "sources": with_likely_source(visit, entry, sources),
            "cited": cited,
            "revisions": [_revision(visit, *step) for step in steps],
            "revised": revised,
        },
    )


def citation(visit: Visit, entry: Entry, index: int, context: int, most: int) -> Source:
    memory = visit.within(entry.project, every=True)
    passage = memory.expand(entry.id, context, citation=index).passages[0]
    return source(visit, f"Citation {index + 1}", passage, "cited", most)


def with_likely_source(visit: Visit, entry: Entry, sources: list[Source]) -> list[Source]:
    """For an entry that waits for review, first the tool output that it may have come from."""
    if entry.confirmed or entry.ended or entry.space:
        return sources
    passage = visit.within(entry.project, every=True).likely_source(entry.id)
    quoted = [each.passage.citation.ref for each in sources if each.passage.quote]
    if passage is None or passage.citation.ref in quoted:
        return sources
    title = "Tool output that says this" if passage.quote else "The last tool output before it"
    return [source(visit, title, passage, "outside text", 1), *sources]


def _revision(visit: Visit, entry: Entry, previous: Entry | None) -> Revision:
    if previous is None:
        return Revision(entry, None, {})
    old, new = (fields.texts(each, visit.memory.settings.timezone) for each in (previous, entry))
    return Revision(entry, previous, fields.changes(entry.kind, old, new))
