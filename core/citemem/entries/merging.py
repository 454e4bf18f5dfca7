"""Joining an entry with one that repeats it, and taking the two apart again.

A merge only appends to the entry that stays, and only words that the other one had. So a model
that is wrong about two entries loses nothing, and has no say in the words.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from citemem import clock
from citemem.entries import citations
from citemem.entries.revisions import end, joined_wording, put
from citemem.index.claims import content_words
from citemem.model import validation
from citemem.model.entry import HEADINGS, Entry
from citemem.protocols.store import Changes, Reader

ALSO = " Also said"
"""What stands between two claims in one line."""


def covers(entry: Entry, other: Entry) -> bool:
    """Whether an entry has all the content words of another."""
    return not any(_lacking(entry, other))


def added_fields(keeper: Entry, other: Entry) -> dict[str, Any]:
    """The fields of the keeper that a merge changes. A less trusted entry gives only citations."""
    fields: dict[str, Any] = {"citations": citations.merged(keeper.citations, other.citations)}
    fields["metadata"] = other.metadata | keeper.metadata
    if other.standing == keeper.standing or other.confirmed:
        fields |= _joined_words(keeper, other)
        fields["tags"] = validation.distinct([*keeper.tags, *other.tags])
        fields["keywords"] = validation.distinct([*keeper.keywords, *other.keywords])
        fields["wording"] = joined_wording(keeper.wording, other.wording)
        fields["restated"] = keeper.restated + other.restated + 1
    fields["said"] = max(keeper.as_of, other.as_of) if "tags" in fields else keeper.as_of
    return {name: value for name, value in fields.items() if value != getattr(keeper, name)}


def merge(reader: Reader, changes: Changes, keeper: Entry, other: Entry) -> Entry:
    end(changes, other, "merged", into=keeper.id)
    return _revised(reader, changes, keeper, added_fields(keeper, other))


def take_out(reader: Reader, changes: Changes, revisions: Sequence[Entry], other: Entry) -> None:
    """Takes from the last of a keeper's revisions what `merge` added. Later changes stay."""
    keeper = revisions[-1]
    for before, after in reversed(list(pairwise(revisions))):
        added = added_fields(before, other)
        expected, names = replace(before, **added), {*added, "heading", "text", "citations"}
        if all(getattr(after, name) == getattr(expected, name) for name in names):
            fields = {
                name: _without(getattr(keeper, name), getattr(before, name), value)
                for name, value in added.items()
            }
            # An entry with no `said` is dated by its last revision, and undoing says nothing new.
            fields["said"] = before.as_of if keeper.as_of == after.as_of else keeper.as_of
            _revised(reader, changes, keeper, fields)
            return


def _joined_words(keeper: Entry, other: Entry) -> dict[str, str]:
    heading, body = _lacking(keeper, other)
    if keeper.kind == "lesson":
        return {"text": "\n\n".join(filter(None, [keeper.text, heading, body]))}
    # The entry takes the later date, under which an older claim must not pass for a new one.
    when = f" on {other.as_of:%Y-%m-%d}" if other.as_of.date() != keeper.as_of.date() else ""
    line = f"{keeper.heading}{ALSO}{when}: {heading}" if heading else keeper.heading
    text = line if keeper.text == keeper.heading else keeper.text
    between = " " if keeper.kind == "fact" else "\n\n"
    return {HEADINGS[keeper.kind]: line, "text": between.join(filter(None, [text, body]))}


def _lacking(entry: Entry, other: Entry) -> tuple[str, str]:
    """The other's heading and body, each if it has a word that the entry lacks."""
    in_heading = content_words(entry.heading)
    anywhere = in_heading | content_words(entry.text)
    # The profile shows only a note's heading, so a claim must not sink into its body.
    heading_words = content_words(other.heading)
    lacks_heading = not heading_words <= (anywhere if entry.kind == "lesson" else in_heading)
    lacks_body = not content_words(other.text) <= anywhere | heading_words
    return other.heading if lacks_heading else "", other.text if lacks_body else ""


def _without(now: Any, before: Any, after: Any) -> Any:
    """A field's value now, less what was added between two earlier ones."""
    if now == after:
        return before
    if isinstance(now, str):
        return now.replace(after.removeprefix(before), "", 1)
    if isinstance(now, list):
        return [item for item in now if item in before or item not in after]
    return now


def _revised(reader: Reader, changes: Changes, old: Entry, fields: dict[str, Any]) -> Entry:
    end(changes, old, "revised")
    return put(reader, changes, replace(old, **fields, rev=old.rev + 1, updated=clock.now()))
