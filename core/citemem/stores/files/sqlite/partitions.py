"""The index's parts: one number for a project and a kind, with the kind in the lowest two bits."""

from collections.abc import Collection
from functools import lru_cache

from citemem.model.ids import digest
from citemem.model.kinds import KINDS
from citemem.model.scope import Scope

_KIND, _WHOLE = 3, -1


@lru_cache(maxsize=1024)
def part(project: str | None, kind: str) -> int:
    return (0 if project is None else int(digest(project, size=7), 16)) << 2 | KINDS.index(kind)


def seen(scope: Scope, kinds: Collection[str]) -> tuple[list[int], int]:
    """The parts that a scope sees, and the mask under which to compare a part with them."""
    return _seen(scope.project, scope.every_project, tuple(kinds))


def condition(scope: Scope, kinds: Collection[str] = KINDS) -> str:
    """The same as SQL, which starts with the column's name and holds only numbers."""
    return _condition(scope.project, scope.every_project, tuple(kinds))


def _seen(
    project: str | None, every_project: bool, kinds: tuple[str, ...]
) -> tuple[list[int], int]:
    owners = [None] if every_project else [None, project]
    found = sorted({part(owner, kind) for owner in owners for kind in kinds})
    return found, _KIND if every_project else _WHOLE


@lru_cache(maxsize=1024)
def _condition(project: str | None, every_project: bool, kinds: tuple[str, ...]) -> str:
    found, mask = _seen(project, every_project, kinds)
    return f"part {'' if mask == _WHOLE else f'& {mask} '}IN ({','.join(map(str, found))})"
