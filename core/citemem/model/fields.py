"""Each kind's editable fields, and the checked form in which they are stored."""

from __future__ import annotations

from typing import Any

from citemem import limits
from citemem.errors import InvalidInput
from citemem.model.entry import Entry
from citemem.model.kinds import NOTE_TYPES, OUTCOMES
from citemem.model.validation import choice, distinct, keywords, labels, line, text_within
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import canonical
from citemem.text.secrets import redact

_FIELDS = {
    "fact": ("text", "tags"),
    "lesson": ("text", "title", "keywords", "outcome"),
    "note": ("text", "description", "type"),
}


def checked_fields(kind: str, /, **fields: Any) -> dict[str, Any]:
    """The given fields of an entry of this kind, as they are stored."""
    result: dict[str, Any] = {}
    for field, value in fields.items():
        if field not in _FIELDS[kind]:
            raise InvalidInput(f"A {kind} has no {field}. It has: {', '.join(_FIELDS[kind])}.")
        if field == "text" and kind == "fact":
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
            result[field] = choice(field, value, OUTCOMES if field == "outcome" else NOTE_TYPES)
    return result


def searchable(entry: Entry) -> str:
    """Where a substring is looked for: the heading and labels, a line each."""
    return "\n".join(map(canonical, [entry.heading, *entry.tags, *entry.keywords]))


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
