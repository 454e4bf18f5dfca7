"""The distillation log."""

import json
from datetime import datetime
from typing import Any

import msgspec

from citemem import Pass
from citemem.kit import parse_time
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_FILTERS = {"": "All", "changes": "Changed memory", "refused": "Refused", "error": "Failed"}
"""By the field that a pass must have."""


def show(visit: Visit) -> Page:
    log = visit.memory.passes()[::-1]
    lists = {field: [done for done in log if not field or done.get(field)] for field in _FILTERS}
    chosen = asked if (asked := visit.query.get("with", "")) in lists else ""
    pager = Pager.of(visit, len(lists[chosen]), 25)
    rows = [_read(done) for done in pager.cut(lists[chosen])]
    tabs = [(field, label, len(lists[field])) for field, label in _FILTERS.items()]
    return Page("passes", {"rows": rows, "tabs": tabs, "chosen": chosen, "pager": pager})


def _read(record: dict[str, Any]) -> tuple[datetime, Pass] | tuple[None, str]:
    """A line that someone edited out of shape is shown as it stands."""
    try:
        return parse_time(record.get("at")), msgspec.convert(record, Pass, strict=False)
    except ValueError:
        return None, json.dumps(record, ensure_ascii=False)
