"""Checking a model's arguments against a schema. Hosts pass them on unchecked."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.json_schema import Schema

_TYPE_NAMES = {
    "object": "an object",
    "array": "a list",
    "integer": "a whole number",
    "string": "text",
}
_NEUTRAL = {"limit": "0", "citation_index": "-1", "outcome": "unknown"}
"""What stands for "not given" in the fields that cannot be left empty."""


def checked(schema: Schema, value: Any, where: str = "arguments") -> Any:
    """The value in the schema's types. Unambiguous mistakes, such as "5" for 5, are fixed."""
    kind = schema["type"]
    if isinstance(value, str) and kind in ("object", "array") and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
        if kind == "object" and isinstance(value, str):
            raise InvalidInput(f"{where} must be an object, in valid JSON; got {value!r:.60}.")
    if kind == "object" and isinstance(value, Mapping):
        return _fields(schema, value, "" if where == "arguments" else where + ".")
    if kind == "array" and isinstance(value, list | tuple | str | Mapping):
        items = value if isinstance(value, list | tuple) else [value]
        return [checked(schema["items"], item, f"{where}[{n}]") for n, item in enumerate(items)]
    if kind == "integer" and re.fullmatch(r"-?\d{1,15}(\.0)?", str(value).strip()):
        return int(float(value))
    if kind == "string" and type(value) in (str, int):
        return validation.choice(where, value, schema["enum"]) if "enum" in schema else str(value)
    raise InvalidInput(f"{where} must be {_TYPE_NAMES[kind]}; got {value!r:.60}.")


def _fields(schema: Schema, given: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    known, required = schema["properties"], schema["required"]
    for name in given:
        if name not in known:
            raise InvalidInput(
                f"There is no argument {prefix}{name!s:.60}. Use: {', '.join(known)}."
            )
    present = {
        name: value
        for name, value in given.items()
        if value is not None and (name in required or not _is_filler(name, value))
    }
    if missing := [prefix + name for name in required if name not in present]:
        raise InvalidInput(f"Missing: {', '.join(missing)}.")
    return {name: checked(known[name], value, prefix + name) for name, value in present.items()}


def _is_filler(name: str, value: Any) -> bool:
    """In strict mode a model must send every field, so it fills those that it has no use for."""
    items = value if isinstance(value, list | tuple) else [value]
    empty = ("", "[]", _NEUTRAL.get(name))
    return all(item is None or str(item).strip().removesuffix(".0") in empty for item in items)
