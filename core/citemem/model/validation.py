"""The checked, masked form in which each field is stored."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from citemem import limits
from citemem.errors import InvalidInput
from citemem.model.kinds import NOTE_TYPES, OUTCOMES
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import canonical, one_line, well_formed
from citemem.text.secrets import redact

if TYPE_CHECKING:
    from citemem.model.entry import Entry

_COMMA = re.compile("[,，、]")
_FIELDS = {
    "fact": ("text", "tags"),
    "lesson": ("text", "title", "keywords", "outcome"),
    "note": ("text", "description", "type"),
}


def checked(kind: str, /, **fields: Any) -> dict[str, Any]:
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


def name(what: str, value: object) -> str:
    """A user, project, session or id: any text, compared exactly."""
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be text that is not blank; got {value!r:.60}.")
    if len(value) > limits.NAME_CHARS:
        raise InvalidInput(f"The {what} is longer than {limits.NAME_CHARS:,} characters.")
    if well_formed(value) != value:
        raise InvalidInput(f"The {what} {value!r:.60} is not valid Unicode.")
    return value


def whole_number(what: str, value: object, least: int, most: int = 2**40) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        span = f"from {least} to {most:,}" if most < 2**40 else f"of at least {least}"
        raise InvalidInput(f"{what} must be a whole number {span}; got {value!r:.60}.")
    return value


def choice(what: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value.strip().lower() not in choices:
        raise InvalidInput(f"{what} must be one of {', '.join(choices)}; got {value!r:.60}.")
    return value.strip().lower()


def choices(what: str, values: object, among: Collection[str]) -> tuple[Any, ...]:
    """One choice or several."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    return tuple(dict.fromkeys(choice(f"Each of {what}", value, among) for value in values))


def line(what: str, value: object, limit: int) -> str:
    text = one_line(_text(what, value, limits.BODY_CHARS))
    _within(what, text, limit)
    return redact(text)


def labels(what: str, values: object) -> list[str]:
    if isinstance(values, str):
        values = _COMMA.split(values)
    if not isinstance(values, list | tuple | set | frozenset):
        raise InvalidInput(f"{what} must be a list of strings; got {values!r:.60}.")
    if len(values) > limits.LABELS:
        raise InvalidInput(f"There are {len(values):,} {what}; the limit is {limits.LABELS}.")
    kept = (value for value in values if not isinstance(value, str) or value.strip())
    return [line(f"Each of the {what}", value, limits.LABEL_CHARS) for value in kept]


def keywords(text: str) -> list[str]:
    """A lesson's keywords are one line, so a comma always separates two."""
    return distinct(one_line(word).lower() for word in _COMMA.split(text))


def distinct(words: Iterable[str]) -> list[str]:
    """Without blanks or repeats, in the spelling that came first."""
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(word.casefold(), word)
    return [word for word in first.values() if word]


def searchable(entry: Entry) -> str:
    """Where a substring is looked for: the heading and labels, a line each."""
    return "\n".join(map(canonical, [entry.heading, *entry.tags, *entry.keywords]))


def _body(kind: str, value: object) -> str:
    body = trimmed(redact(_text(f"A {kind}'s body", value, limits.BODY_CHARS)))
    if kind == "lesson":
        for number, (text, in_fence) in enumerate(fenced(body.split("\n")), 1):
            if text.startswith("# ") and not in_fence:
                raise InvalidInput(
                    f"Line {number} of the lesson's body is a level-one heading, which would start "
                    "another lesson. Use '## ', or put it in a code fence."
                )
    return body


def _text(what: str, value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text; got {value!r:.60}.")
    _within(what, value, limit)
    if not value.strip():
        raise InvalidInput(f"{what} cannot be blank.")
    return well_formed(value)


def _within(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InvalidInput(f"{what} has {len(text):,} characters; the limit is {limit:,}.")
