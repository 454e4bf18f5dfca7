"""How an entry's fields look in a form, and how two sets of them differ."""

from collections.abc import Mapping
from typing import NamedTuple

from citemem.kit import FIELDS, Field
from citemem_web.highlight import Run, difference

_HINTS = {
    "tags": "Separated by commas. “pinned” puts it first in the prompt.",
    "keywords": "Separated by commas.",
    "description": "This line is what the prompt shows.",
}
_ROWS = {"Fact": 3, "Body": 14}


class Input(NamedTuple):
    name: str
    label: str
    choices: tuple[str, ...]
    rows: int
    hint: str


def inputs(kind: str) -> list[Input]:
    return list(map(_input, FIELDS[kind]))


def _input(field: Field) -> Input:
    return Input(*field, rows=_ROWS.get(field.label, 1), hint=_HINTS.get(field.name, ""))


def changes(kind: str, old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[Run]]:
    """The difference in each field that has one, by its label."""
    return {
        field.label: difference(old[field.name], new[field.name])
        for field in FIELDS[kind]
        if old[field.name] != new[field.name]
    }
