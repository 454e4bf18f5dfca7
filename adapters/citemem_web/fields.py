"""An entry's fields as a person reads and types them, and how two sets of them differ."""

from collections.abc import Mapping
from typing import NamedTuple

from citemem import Entry
from citemem.model.kinds import NOTE_TYPES, OUTCOMES
from citemem_web.highlight import Run, difference


class Field(NamedTuple):
    name: str
    label: str
    rows: int = 1
    choices: tuple[str, ...] = ()
    hint: str = ""


FIELDS: dict[str, tuple[Field, ...]] = {
    "fact": (
        Field("text", "Fact", rows=3),
        Field("tags", "Tags", hint="Separated by commas. “pinned” puts it first in the prompt."),
    ),
    "lesson": (
        Field("title", "Title"),
        Field("keywords", "Keywords", hint="Separated by commas."),
        Field("outcome", "Outcome", choices=OUTCOMES),
        Field("text", "Body", rows=14),
    ),
    "note": (
        Field("description", "Description", hint="This line is what the prompt shows."),
        Field("type", "Type", choices=NOTE_TYPES),
        Field("text", "Body", rows=14),
    ),
}


def values(entry: Entry) -> dict[str, str]:
    found = {field.name: getattr(entry, field.name) for field in FIELDS[entry.kind]}
    return {name: ", ".join(v) if isinstance(v, list) else v for name, v in found.items()}


def changes(kind: str, old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[Run]]:
    """The difference in each field that has one, by its label."""
    return {
        field.label: difference(old[field.name], new[field.name])
        for field in FIELDS[kind]
        if old[field.name] != new[field.name]
    }
