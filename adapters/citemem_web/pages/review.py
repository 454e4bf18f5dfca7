"""The entries that wait for a person's word, each beside its evidence."""

from citemem import Conflict, Entry
from citemem_web.conversation import Source
from citemem_web.pages.entry import citation, current, with_likely_source
from citemem_web.paging import Pager
from citemem_web.request import Page, Redirect, Visit

_PER_PAGE = 10
_MOST_MESSAGES = 5


def show(visit: Visit) -> Page:
    memory = visit.memory
    pager = Pager.of(visit, memory.count(confirmed=False), _PER_PAGE)
    waiting = memory.entries(confirmed=False, limit=pager.size, offset=pager.start)
    rows = [(entry, _evidence(visit, entry)) for entry in waiting]
    return Page("review", {"rows": rows, "pager": pager})


def accept(visit: Visit) -> Redirect:
    """Only as it was when the person read it."""
    entry = current(visit)
    try:
        if not entry.confirmed:
            visit.within(entry.project).confirm(entry.id, version=visit.query.get("version", ""))
    except Conflict:
        return Redirect(visit.to_entry(entry, done="changed"))
    return onward(visit, entry, "accepted")


def onward(visit: Visit, entry: Entry, done: str) -> Redirect:
    """Back to the page of the queue that the person came from, or else to the entry."""
    if page := visit.query.get("queue"):
        return Redirect(visit.to_entry(entry, "review", page=page, done=done))
    return Redirect(visit.to_entry(entry, done=done))


def _evidence(visit: Visit, entry: Entry) -> list[Source]:
    latest = range(len(entry.citations))[-1:]
    cited = [citation(visit, entry, index, 1, _MOST_MESSAGES) for index in latest]
    return with_likely_source(visit, entry, cited)
