"""The names of shared spaces, and the `shared` setting that lists them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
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
    for each in (shared for item in items for shared in _named(item, folder)):
        if found.setdefault(each.name, each) != each:
            raise InvalidInput(
                f"Two shared spaces have the name {each.name}. "
                'Give one another, as in {"team": ...}.'
            )
    return tuple(found.values())


def _named(item: Any, folder: str) -> Iterator[Shared]:
    if isinstance(item, Shared):
        yield item
    elif isinstance(item, str):
        yield Shared(space_name(item))
    elif isinstance(item, Mapping):
        yield from (Shared(space_name(name), _place(at, folder)) for name, at in item.items())
    else:
        place = _place(item, folder)
        yield Shared(_default_name(place), place)


def _place(given: Any, folder: str) -> Any:
    if hasattr(memory := getattr(given, "sync", given), "_store"):  # a Memory or an AsyncMemory
        return memory
    if isinstance(given, str) and re.search(r"://|^\s*\w+\s*=", given):  # a server's address
        return given
    if isinstance(given, str | os.PathLike) and (path := os.fspath(given)).strip():
        return os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
    raise InvalidInput(f"A shared space is a name, a folder or a Memory; got {given!r:.60}.")


def _default_name(place: Any) -> str:
    """A space's own name, or else that of its folder."""
    if not isinstance(place, str):
        place = place._store.space_name or getattr(place._store.backend, "home", "")
    name = os.path.basename(place).lstrip("._")
    return name if is_space_name(name) else _UNNAMED
