"""An application's own values on an entry or a message. They serve filters, not search."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from math import isfinite
from typing import Any

from citemem import limits
from citemem.errors import InvalidInput
from citemem.model.json_object import Json
from citemem.text.measure import size, well_formed
from citemem.text.secrets import MASK, is_secret_field, redact

_LARGEST_INTEGER = 2**256


def checked_metadata(given: object) -> Json:
    """A copy in JSON's types, with secrets masked. None stands for no metadata."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InvalidInput(f"metadata must be a dict; got {type(given).__name__}.")
    copied: Json = _Copier().copy(given, "metadata", "", 1)
    if size(json.dumps(copied, ensure_ascii=False)) > limits.METADATA_BYTES:
        raise _too_large()
    return copied


def scalar(where: str, value: object) -> str | int | float | bool | None:
    """The plain value of a JSON scalar, which may be given as an enum's member."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return well_formed(str.__str__(value))
    if isinstance(value, float) and isfinite(value):
        return float(value)
    if isinstance(value, int) and abs(value) < _LARGEST_INTEGER:
        return int(value)
    got = "a number out of range" if isinstance(value, int | float) else type(value).__name__
    raise InvalidInput(f"{where:.100} must be text, a number, True, False or None; got {got}.")


def same_metadata(one: Json, other: Json) -> bool:
    """Unlike `==`, it tells True from 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


class _Copier:
    """Stops as soon as it has seen more than can fit, however large the value is."""

    def __init__(self) -> None:
        self._room = limits.METADATA_BYTES

    def copy(self, value: object, where: str, label: str, depth: int) -> Any:
        """`label` is the nearest key, which may show the value to be a secret."""
        self._room -= 1 + (len(value) if isinstance(value, str) else 0)
        if self._room < 0:
            raise _too_large()
        if not isinstance(value, Mapping | list | tuple):
            return _masked(label, scalar(where, value))
        if depth > limits.METADATA_DEPTH:
            raise InvalidInput(f"metadata is nested more than {limits.METADATA_DEPTH} deep.")
        if not isinstance(value, Mapping):
            return [self.copy(item, where, label, depth + 1) for item in value]
        copied = {}
        for key, inner in value.items():
            if not isinstance(key, str):
                raise InvalidInput(f"The keys of {where:.100} must be text; got {key!r:.60}.")
            name = self.copy(key, where, "", depth)
            copied[name] = self.copy(inner, f"{where}[{name!r}]", name, depth + 1)
        return copied


def _masked(label: str, value: object) -> object:
    if value is None or isinstance(value, bool | float):
        return value
    text = str(value)
    if (masked := redact(text)) != text:
        return masked
    if is_secret_field(label, text):
        return MASK
    # Quotes of its own would end the value early, and hide that it is a secret.
    pair = '"{}": "{}"'.format(label, re.sub("[\"']", "", text))
    return value if redact(pair) == pair else MASK


def _too_large() -> InvalidInput:
    return InvalidInput(f"metadata is over the limit of {limits.METADATA_BYTES:,} bytes as JSON.")
