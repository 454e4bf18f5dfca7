"""The checked, masked form in which each field is stored."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any

from citemem import limits
from citemem.errors import InvalidInput
from citemem.text.measure import one_line, well_formed
from citemem.text.secrets import redact

_COMMA = re.compile("[,，、]")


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
    text = one_line(text_within(what, value, limits.BODY_CHARS))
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


def text_within(what: str, value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text; got {value!r:.60}.")
    _within(what, value, limit)
    if not value.strip():
        raise InvalidInput(f"{what} cannot be blank.")
    return well_formed(value)


def _within(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InvalidInput(f"{what} has {len(text):,} characters; the limit is {limit:,}.")
