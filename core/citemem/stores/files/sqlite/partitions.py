"""A partition of the index holds one project's documents of one kind.

Its number is a hash of the project, with the kind in the lowest two bits.
"""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from citemem.model.ids import digest
from citemem.model.kinds import KINDS
from citemem.model.scope import Scope

_KIND_BITS = 2
_KIND_MASK, _ALL_BITS = (1 << _KIND_BITS) - 1, -1


class Visible(NamedTuple):
    """A partition is visible if `partition & mask` is one of `numbers`."""

    numbers: tuple[int, ...]
    mask: int


@lru_cache(maxsize=1024)
def number(project: str | None, kind: str) -> int:
    project_hash = 0 if project is None else int(digest(project, size=7), 16)
    return project_hash << _KIND_BITS | KINDS.index(kind)


@lru_cache(maxsize=1024)
def visible(scope: Scope, kinds: tuple[str, ...]) -> Visible:
    """The partitions of these kinds that a scope sees."""
    projects = [None] if scope.every_project else [None, scope.project]
    numbers = sorted({number(project, kind) for project in projects for kind in kinds})
    return Visible(tuple(numbers), _KIND_MASK if scope.every_project else _ALL_BITS)


def condition(scope: Scope, kinds: Collection[str] = KINDS) -> str:
    """`visible` as SQL that can use an index on the column. It holds only numbers."""
    numbers, mask = visible(scope, tuple(kinds))
    column = "partition" if mask == _ALL_BITS else f"partition & {mask}"
    return f"{column} IN ({','.join(map(str, numbers))})"


@lru_cache(maxsize=1024)
def check(project: str | None, every_project: bool, kinds: tuple[str, ...] = KINDS) -> str:
    """The same for rows that were found otherwise. SQLite would make a table of a long `IN`."""
    kind_bits = sum([1 << KINDS.index(kind) for kind in set(kinds)])
    of_kind = f"({kind_bits} >> (partition & {_KIND_MASK})) & 1"
    project_hash = number(project, KINDS[0]) >> _KIND_BITS
    in_scope = f"partition >> {_KIND_BITS} IN (0, {project_hash})"
    return of_kind if every_project else f"{in_scope} AND {of_kind}"
