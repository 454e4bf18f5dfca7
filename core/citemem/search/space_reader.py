"""A space as its users read it. All of them do, and few change it, so what is read is kept."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from citemem.model.kinds import ENTRY_KINDS

if TYPE_CHECKING:
    from citemem.index.keys import Traits
    from citemem.model.entry import Entry, Hit
    from citemem.protocols.index import Index
    from citemem.protocols.store import Reader
    from citemem.scoped_store import Space

K = TypeVar("K")
V = TypeVar("V")
_MOST_VALUES, _MOST_ENTRIES = 50_000, 2_000
_UNREAD: Any = object()


def space_reader(space: Space, reader: Reader, naming: str) -> Reader:
    """Its `entry` finds only what the text `naming` has by its whole id, as `support/memory-3`."""
    return cast("Reader", _SpaceReader(space, reader, naming))


class _SpaceReader:
    def __init__(self, space: Space, reader: Reader, naming: str) -> None:
        self._name, self._reader, self._naming = space.name, reader, naming
        index = reader.index
        version, (held_for, tables) = index.entries_version(), space.cache
        if held_for != version:
            space.cache = version, (tables := {})
        self._cache = _Cache(tables)
        self.index = _SpaceIndex(index, self._cache)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)

    def entry(self, id: str) -> Entry | None:
        if f"{self._name}/{id}" not in self._naming:
            return None
        found = self._cache.get("ids", [id], lambda _: {id: self._reader.entry(id)}, _MOST_ENTRIES)
        return found.get(id)


class _SpaceIndex:
    def __init__(self, index: Index, cache: _Cache) -> None:
        self._index, self._cache = index, cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._index, name)

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        """An entry's only label is its kind."""
        kinds = [label for label in labels if label in ENTRY_KINDS]
        return self._cache.get("tally", kinds, self._index.tally)

    def during(self, start: int, end: int, kinds: Collection[str], limit: int) -> Sequence[int]:
        """What was published yesterday is no answer to "what did we do yesterday?"."""
        return []

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        return self._cache.get(
            frozenset(kinds), terms, lambda new: self._index.postings(new, kinds)
        )

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        return self._cache.get("traits", keys, self._index.traits)

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        return self._cache.get("hits", keys, self._index.hits, _MOST_ENTRIES)


class _Cache:
    """Threads share its tables. None marks a key with no value. A full table starts again."""

    def __init__(self, tables: dict[object, Any]) -> None:
        self._tables = tables

    def get(
        self,
        name: object,
        keys: Collection[K],
        read: Callable[[list[K]], dict[K, V]],
        most: int = _MOST_VALUES,
    ) -> dict[K, V]:
        table = self._tables.setdefault(name, {})
        found = {key: table.get(key, _UNREAD) for key in keys}
        if unread := [key for key, value in found.items() if value is _UNREAD]:
            found |= (fresh := dict.fromkeys(unread) | read(unread))
            if len(table) > most:
                table.clear()
            table.update(fresh)
        return {key: value for key, value in found.items() if value is not None}
