"""Each kind's editable fields, and the checked form in which they are stored."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any, NamedTuple

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.model.entry import Entry
from citemem.model.kinds import NOTE_TYPES, OUTCOMES
from citemem.model.metadata import checked_metadata
from citemem.model.validation import choice, distinct, keywords, labels, line, text_within
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import canonical
from citemem.text.secrets import redact

_FIRST_EPOCH_YEAR = 2000
"""A number that gives an earlier expiry was meant as a duration."""


class Field(NamedTuple):
    """A field of an entry that `Memory.update` takes."""

    name: str
    label: str
    """What a person calls it."""
    choices: tuple[str, ...] = ()
    """The only values that it may have, if it is not free text."""


FIELDS: dict[str, tuple[Field, ...]] = {
    "fact": (Field("text", "Fact"), Field("tags", "Tags")),
    "lesson": (
        Field("title", "Title"),
        Field("keywords", "Keywords"),
        Field("outcome", "Outcome", OUTCOMES),
        Field("text", "Body"),
    ),
    "note": (
        Field("description", "Description"),
        Field("type", "Type", NOTE_TYPES),
        Field("text", "Body"),
    ),
}
"""By kind, in the order in which a form shows them."""


def field_texts(entry: Entry) -> dict[str, str]:
    """Each editable field as a person would type it, which is a form that `update` takes."""
    values = {field.name: getattr(entry, field.name) for field in FIELDS[entry.kind]}
    return {name: ", ".join(v) if isinstance(v, list) else v for name, v in values.items()}


def checked_fields(kind: str, zone: tzinfo | None = None, /, **fields: Any) -> dict[str, Any]:
    """The given fields of an entry of this kind, as they are stored. `zone` is the user's."""
    result: dict[str, Any] = {}
    known = {field.name: field for field in FIELDS[kind]}
    for field, value in fields.items():
        if field == "expires":
            result[field] = _expiry(value, zone)
        elif field == "metadata":
            result[field] = checked_metadata(value)
        elif field not in known:
            names = ", ".join([*known, "expires", "metadata"])
            raise InvalidInput(f"A {kind} has no {field}. It has: {names}.")
        elif field == "text" and kind == "fact":
            result[field] = line("A fact", value, limits.FACT_CHARS)
        elif field == "text":
            result[field] = _body(kind, value)
        elif field in ("title", "description"):
            result[field] = line(f"A {kind}'s {field}", value, limits.HEADING_CHARS)
        elif field == "tags":
            result[field] = distinct(labels("tags", value))
        elif field == "keywords":
            result[field] = keywords(",".join(labels("keywords", value)))
            if not result[field]:
                raise InvalidInput("A lesson needs at least one keyword.")
        else:
            result[field] = choice(field, value, known[field].choices)
    return result


def searchable(entry: Entry) -> str:
    """Where a substring is looked for: the heading, the model's own and the labels, a line each."""
    wording = entry.wording.splitlines()[:1]
    return "\n".join(map(canonical, [entry.heading, *wording, *entry.tags, *entry.keywords]))


def _expiry(value: object, zone: tzinfo | None) -> datetime | None:
    """With a fixed offset, as the files keep it."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        time = clock.parse_end(clock.now() + value if isinstance(value, timedelta) else value, zone)
    except (InvalidInput, OverflowError) as error:
        raise InvalidInput(f"expires: {error}.") from None
    if isinstance(value, int | float) and time.year < _FIRST_EPOCH_YEAR:
        raise InvalidInput(f"expires={value} would be in {time.year}. Give a date or a timedelta.")
    return time.replace(tzinfo=timezone(time.utcoffset() or timedelta()), fold=0)


def _body(kind: str, value: object) -> str:
    body = trimmed(redact(text_within(f"A {kind}'s body", value, limits.BODY_CHARS)))
    if kind == "lesson":
        for number, (text, in_fence) in enumerate(fenced(body.split("\n")), 1):
            if text.startswith("# ") and not in_fence:
                raise InvalidInput(
                    f"Line {number} of the lesson's body is a level-one heading, which would start "
                    "another lesson. Use '## ', or put it in a code fence."
                )
    return body
