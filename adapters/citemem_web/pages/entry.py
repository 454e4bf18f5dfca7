"""An entry beside the conversation it came from, and its revisions."""

from typing import NamedTuple

from citemem import Entry, NotFound, Passage
from citemem.kit import field_texts
from citemem_web import fields
from citemem_web.highlight import Run
from citemem_web.pages.sessions import Said, said
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_CONTEXT = 2
_MOST_MESSAGES = 30
"""A cited turn can hold hundreds of tool calls. The session's page has them all."""


class Source(NamedTuple):
    number: int
    passage: Passage
    messages: list[Said]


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


def show(visit: Visit) -> Page:
    history = revisions(visit)
    entry = history[-1]
    # Latest first in both lists, since the latest citation backs the current text.
    cited = Pager.of(visit, 0 if entry.ended else len(entry.citations), 5, "citations")
    sources = [_source(visit, entry, index) for index in cited.cut(range(cited.total)[::-1])]
    revised = Pager.of(visit, len(history), 10, "revisions")
    steps = revised.cut(list(zip(history, [None, *history], strict=False))[::-1])
    return Page(
        "entry",
        {
            "entry": entry,
            "sources": sources,
            "cited": cited,
            "revisions": [_revision(*step) for step in steps],
            "revised": revised,
        },
    )


def _source(visit: Visit, entry: Entry, index: int) -> Source:
    memory = visit.within(entry.project, every=True)
    passage = memory.expand(entry.id, _CONTEXT, citation=index).passages[0]
    shown = [said(visit, m, passage.citation) for m in passage.messages[:_MOST_MESSAGES]]
    return Source(index + 1, passage, shown)


def _revision(entry: Entry, previous: Entry | None) -> Revision:
    if previous is None:
        return Revision(entry, None, {})
    changes = fields.changes(entry.kind, field_texts(previous), field_texts(entry))
    return Revision(entry, previous, changes)
