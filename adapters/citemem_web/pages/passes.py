"""The distillation log."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from citemem import InvalidInput, clock
from citemem_web.paging import Pager
from citemem_web.visit import Page, Visit

_FILTERS = {"": "All", "changes": "Changed memory", "refused": "Refused", "error": "Failed"}
"""By the field that a pass must have."""


def show(visit: Visit) -> Page:
    log = visit.memory.passes()[::-1]
    lists = {field: [done for done in log if not field or done.get(field)] for field in _FILTERS}
    chosen = asked if (asked := visit.query.get("with", "")) in lists else ""
    pager = Pager.of(visit, len(lists[chosen]), 25)
    rows = [(_time(done), done) for done in pager.cut(lists[chosen])]
    tabs = [(field, label, len(lists[field])) for field, label in _FILTERS.items()]
    return Page("passes", {"rows": rows, "tabs": tabs, "chosen": chosen, "pager": pager})


def _time(record: dict[str, Any]) -> datetime | None:
    """The older notes plugin writes to the same log, with fields of its own."""
    with suppress(InvalidInput):
        return clock.parse(record.get("at"))
    return None
