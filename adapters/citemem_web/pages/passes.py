"""The distillation log, and the sessions that are stuck."""

import json
import shlex
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from citemem import Pass
from citemem.kit import parse_time
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

Record = dict[str, Any]
_TABS = {
    "": "All",
    "changes": "Changed memory",
    "refused": "Refused",
    "error": "Failed",
    "tidying": "Tidying",
}
_MOST_STUCK = 20


class Stuck(NamedTuple):
    last: Pass
    failures: int
    command: str


def show(visit: Visit) -> Page:
    log = visit.memory.passes()[::-1]
    lists = {tab: [done for done in log if _belongs(done, tab)] for tab in _TABS}
    chosen = asked if (asked := visit.query.get("with", "")) in lists else ""
    pager = Pager.of(visit, len(lists[chosen]), 25)
    stuck = _stuck(visit, log)
    values = {
        "rows": [_read(done) for done in pager.cut(lists[chosen])],
        "tabs": [(tab, label, len(lists[tab])) for tab, label in _TABS.items()],
        "chosen": chosen,
        "pager": pager,
        "stuck": stuck[:_MOST_STUCK],
        "stuck_count": len(stuck),
    }
    return Page("passes", values)


def _belongs(record: Record, tab: str) -> bool:
    """Most tabs are named after the field that a pass must have."""
    return record.get("session") == "" if tab == "tidying" else bool(not tab or record.get(tab))


def _stuck(visit: Visit, log: list[Record]) -> list[Stuck]:
    """The sessions whose latest pass failed, and which still have messages to distil."""
    failed = {str(record.get("session")) for record in log if record.get("error")}
    waiting = failed.intersection(visit.memory.undistilled()) if failed else failed
    passes: dict[tuple[str, str | None], list[Pass]] = {}
    for _, done in (_read(each) for each in log if str(each.get("session")) in waiting):
        if isinstance(done, Pass):
            passes.setdefault((done.session, done.project), []).append(done)
    runs = (list(takewhile(lambda done: done.error, each)) for each in passes.values())
    return [Stuck(run[0], len(run), _retry(visit, run[0])) for run in runs if run]


def _retry(visit: Visit, done: Pass) -> str:
    scope = {"user": visit.user, "project": done.project}
    options = [f"--{option}={name}" for option, name in scope.items() if name]
    return shlex.join(["citemem", "distill", "--model=PROVIDER:NAME", *options, "--", done.session])


def _read(record: Record) -> tuple[datetime, Pass] | tuple[None, str]:
    """A line that someone edited out of shape is shown as it stands."""
    try:
        return parse_time(record.get("at")), msgspec.convert(record, Pass, strict=False)
    except ValueError:
        return None, json.dumps(record, ensure_ascii=False)
