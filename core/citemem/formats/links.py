"""`_state/ties.jsonl`: a link on each line, which replaces the earlier ones with its key.

A line with `"adds": true` extends them instead, so that the file grows only by what is new.
"""

from dataclasses import replace
from typing import NamedTuple

from citemem.formats.common import Unreadable, dump, load
from citemem.model.link import Link


class Line(NamedTuple):
    key: str
    link: Link
    adds: bool

    def applied_to(self, earlier: Link | None) -> Link | None:
        if self.adds and earlier:
            return earlier.extended(self.link.marks, self.link.citations)
        return None if self.link == Link() else self.link


def parse(line: str) -> Line:
    record = load(line)
    try:
        return Line(str(record["key"]), Link.from_record(record), record.get("adds") is True)
    except (KeyError, ValueError) as error:
        raise Unreadable(f"not a link ({error})") from None


def key_of(line: str) -> str | None:
    try:
        return str(load(line).get("key"))
    except Unreadable:
        return None


def render(key: str, new: Link | None, old: Link | None = None) -> str:
    if new and old:
        marks, citations = new.marks[len(old.marks) :], new.citations[len(old.citations) :]
        if replace(old, marks=old.marks + marks, citations=old.citations + citations) == new:
            added = Link(marks=marks, citations=citations)
            return dump({"key": key, "adds": True, **added.to_record()}) + "\n"
    return dump({"key": key, **(new or Link()).to_record()}) + "\n"
