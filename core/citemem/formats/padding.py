"""Keeping git from taking the lines of one lesson or note for those of another.

When one clone deletes a lesson and adds another, git sees a single lesson with some changed lines,
since the two share at least their blank ones. It then merges into the new lesson what a second
clone typed into the old, and nothing in the result tells that from an edit by hand. So in a store
that git keeps, each line of a body ends in a run of spaces and tabs that is the entry's own.
"""

from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.json_object import Json

KEY = "pad"
_DIGITS = 12


def of(entry: Entry) -> Json:
    """The key for the entry's comment. Its value is the same in every revision."""
    return {KEY: int(digest(entry.identity), 16) % 2**_DIGITS}


def added(lines: list[str], record: Json) -> list[str]:
    run = _run(record.get(KEY))
    return [line + run for line in lines]


def removed(body: str, record: Json) -> str:
    """Takes the key out of the record too. A person may have typed after a run, or trimmed it."""
    if not (run := _run(record.pop(KEY, None))):
        return body
    return "\n".join("".join(line.rsplit(run, 1)) for line in body.split("\n"))


def _run(number: object) -> str:
    """Its binary digits, and a tab: in Markdown, spaces at the end would break the line."""
    if not isinstance(number, int):
        return ""
    return f"{number:0{_DIGITS}b}".replace("0", " ").replace("1", "\t") + "\t"
