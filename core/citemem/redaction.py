"""Running an application's own `redact` function, which comes after the built-in masking.

The function may be slow, and may change a text again if it is given its own answer. So it runs
once on each text, where that text comes in, and never inside a store's job.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

from citemem.errors import RedactError
from citemem.lru import LRU
from citemem.model.ids import digest
from citemem.model.metadata import checked_metadata
from citemem.text.measure import well_formed
from citemem.text.secrets import redact as mask_secrets

_TEXT_FIELDS = ("text", "content", "body", "title", "description", "tags", "keywords")
"""Of an entry, or of a tool call that writes one. The others hold ids, dates and choices."""
_ESCAPES = r"\\\\|(?:\\u[0-9a-fA-F]{4}|\\[nrt/])+"
_CACHE_CHARS = 20_000_000
_CHARS_PER_KEY = 200


class Redactor:
    """With no function it is false, and changes nothing. It raises `RedactError` if that fails."""

    def __init__(self, function: Callable[[str], object] | None = None) -> None:
        self._function = function
        self._answers: LRU[str, str] = LRU(_CACHE_CHARS, lambda text: len(text) + _CHARS_PER_KEY)
        self._place: tuple[str | None, ...] = ()

    def __bool__(self) -> bool:
        return self._function is not None

    def __call__(self, text: str) -> str:
        if self._function is None or not text.strip():
            return text
        if not self._place:
            return _run(self._function, text)
        key = digest(*self._place, text, size=16)
        answer = self._answers.get(key)
        return self._answers.set(key, _run(self._function, text)) if answer is None else answer

    def caching(self, *place: str | None) -> Redactor:
        """One that keeps its answers, for a place where texts come up again, as in a session."""
        if not self:
            return self
        other = copy(self)
        other._place = place
        return other

    def value(self, value: Any) -> Any:
        """Each text in a value of JSON's types, with its keys. A number may be a phone's."""
        if not self:
            return value
        if isinstance(value, Mapping):
            return {self.value(key): self.value(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return list(map(self.value, value))
        if type(value) in (int, float):
            return value if (answer := self(str(value))) == str(value) else answer
        return self(value) if isinstance(value, str) else value

    def fields(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """An entry's fields as a caller gave them, before they are checked."""
        fields = {name: self.value(v) if name in _TEXT_FIELDS else v for name, v in given.items()}
        if self and given.get("metadata"):
            fields["metadata"] = self.value(checked_metadata(given["metadata"]))
        return fields


def _run(function: Callable[[str], object], text: str) -> str:
    text = mask_secrets(well_formed(text))
    readable = _unescaped(text)
    try:
        answer = function(readable)
    except Exception as error:  # its message may hold the text
        raise RedactError(f"raised {type(error).__name__}") from error
    if not isinstance(answer, str):
        raise RedactError(f"returned {type(answer).__name__} instead of a string")
    if answer == readable:
        return text
    was_one_line = readable != text and "\n" not in text
    return well_formed(answer.replace("\n", "\\n") if was_one_line else answer)


def _unescaped(text: str) -> str:
    r"""A tool's arguments and output are often JSON, where a pattern would miss `Jos\u00e9`."""
    if "\\" not in text or text.lstrip()[0] not in '{["':
        return text

    def decoded(match: re.Match[str]) -> str:
        return match[0] if match[0] == "\\\\" else str(json.loads(f'"{match[0]}"'))

    return well_formed(re.sub(_ESCAPES, decoded, text))
