"""How an entry's fields look in a form, and how two sets of them differ."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import NamedTuple

from citemem import Entry
from citemem.kit import FIELDS, Field, field_texts, local_time
from citemem_web.highlight import Run, difference

_EXPIRES = Field("expires", "Expires")
_HINTS = {
    "tags": "Separated by commas. “pinned” puts it first in the prompt.",
    "keywords": "Separated by commas.",
    "description": "This line is what the prompt shows.",
    "expires": "After this day it leaves the prompt. Leave it empty to keep it there.",
}


class Input(NamedTuple):
    name: str
    label: str
    choices: tuple[str, ...]
    hint: str


def inputs(kind: str) -> list[Input]:
    return [Input(*field, _HINTS.get(field.name, "")) for field in (*FIELDS[kind], _EXPIRES)]


def texts(entry: Entry, zone: tzinfo | None) -> dict[str, str]:
    """Each field as a form shows it. A note of one line has no body to repeat that line."""
    expires = local_time(entry.expires, zone).date().isoformat() if entry.expires else ""
    is_one_line = entry.kind == "note" and entry.text == entry.heading
    return {**field_texts(entry), "expires": expires, **({"text": ""} if is_one_line else {})}


def edits(entry: Entry, typed: Mapping[str, str], zone: tzinfo | None) -> dict[str, str]:
    """Only what was changed: a new heading confirms an entry, and new tags must not."""
    stored = texts(entry, zone)
    changed = {name: value for name, value in typed.items() if value != stored[name]}
    if entry.kind == "note" and not changed.get("text", "kept").strip():
        changed["text"] = typed["description"]
    return changed


def changes(kind: str, old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[Run]]:
    """The difference in each field that has one, by its label."""
    return {
        field.label: difference(old[field.name], new[field.name])
        for field in inputs(kind)
        if old[field.name] != new[field.name]
    }
