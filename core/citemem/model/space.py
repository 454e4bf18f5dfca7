"""The names of shared spaces, and the `shared` setting that lists them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from citemem.errors import InvalidInput

_NAME = r"[^\W_][\w.-]{0,39}(?<!\.)"
"""It goes into ids that a model reads and repeats, and into a folder's name."""
_UNNAMED = "shared"


class Shared(NamedTuple):
    """One item of the `shared` setting."""

    name: str
    place: Any = None
    """A folder, a URL or a `Memory`. None for a space within the store."""

    def __repr__(self) -> str:
        return f"Shared({self.name!r})"  # a URL may hold a password


def is_space_name(text: str) -> bool:
    return bool(re.fullmatch(_NAME, text))


def space_name(value: object) -> str:
    if not isinstance(value, str) or not is_space_name(value):
        raise InvalidInput(
            "A space's name is up to 40 letters, digits, _, - and ., and starts with a letter or "
            f"digit; got {str(value).partition('://')[0]!r:.60}. Name a folder as "
            '{"team": "path"}, or in TOML as {team = "path"}.'
        )
    return value


def checked_spaces(value: object, folder: str = "") -> tuple[Shared, ...]:
    """Relative paths start from `folder`. Plain text is always a name, and never a path."""
    is_list = isinstance(value, list | tuple) and not isinstance(value, Shared)
    items: Any = value if is_list else [value]
    found: dict[str, Shared] = {}
    listed = [shared for item in items for shared in _named(item, folder)]
    for each in listed:
        if each.name and found.setdefault(each.name, each) != each:
            raise InvalidInput(
                f"Two shared spaces have the name {each.name}. "
                'Give one another, as in {"team": ...}.'
            )
    for place in (each.place for each in listed if not each.name):
        base = _default_name(place)
        names = (f"{base:.36}-{number}" if number > 1 else base for number in count(1))
        name = next(n for n in names if n not in found or found[n].place == place)
        found[name] = Shared(name, place)
    return tuple(found.values())


def _named(item: Any, folder: str) -> Iterator[Shared]:
    """A bare folder or `Memory` has no name yet."""
    if isinstance(item, Shared):
        yield item
    elif isinstance(item, str):
        yield Shared(space_name(item))
    elif isinstance(item, Mapping):
        yield from (Shared(space_name(name), _place(at, folder)) for name, at in item.items())
    else:
        yield Shared("", _place(item, folder))


def _place(given: Any, folder: str) -> Any:
    if memory := memory_of(given):
        return memory
    if isinstance(given, str) and re.search(r"://|^\s*\w+\s*=", given):  # a server's address
        return given
    if isinstance(given, str | os.PathLike) and (path := os.fspath(given)).strip():
        return os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
    raise InvalidInput(f"A shared space is a name, a folder or a Memory; got {given!r:.60}.")


def memory_of(given: Any) -> Any:
    """The `Memory`, if it is one or an `AsyncMemory`."""
    memory = getattr(given, "sync", given)
    return memory if hasattr(memory, "_store") else None


def _default_name(place: Any) -> str:
    """A space's own name, or else that of its folder."""
    if not isinstance(place, str):
        place = place._store.space_name or getattr(place._store.backend, "home", "")
    name = os.path.basename(place).lstrip("._")
    return name if is_space_name(name) else _UNNAMED
