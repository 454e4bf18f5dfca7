"""Keeping what searches read from a space, which every user reads and few change."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from citemem.model.kinds import ENTRY_KINDS

if TYPE_CHECKING:
    from citemem.index.keys import Traits
    from citemem.model.entry import Hit
    from citemem.protocols.index import Index
    from citemem.protocols.store import Reader
    from citemem.scoped_store import Space

K = TypeVar("K")
V = TypeVar("V")
_MOST_VALUES, _MOST_ENTRIES = 50_000, 2_000
_UNREAD: Any = object()


def cached(space: Space, reader: Reader) -> Reader:
    """The reader, with an index that remembers its answers until the space changes."""
    index = reader.index
    # The counts too, since a file store's index can lag behind another process's write.
    counts = index.tally(ENTRY_KINDS)
    version, (held_for, tables) = (reader.generation(), counts), space.cache
    if held_for != version:
        space.cache = version, (tables := {})
    return cast("Reader", _CachedReader(reader, _CachedIndex(index, counts, tables)))


class _CachedReader:
    def __init__(self, reader: Reader, index: _CachedIndex) -> None:
        self._reader, self.index = reader, index

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)


class _CachedIndex:
    def __init__(self, index: Index, counts: dict[str, int], tables: dict[object, Any]) -> None:
        self._index, self._counts, self._tables = index, counts, tables

    def __getattr__(self, name: str) -> Any:
        return getattr(self._index, name)

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        """An entry's only label is its kind."""
        return {label: self._counts[label] for label in labels if label in self._counts}

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        return self._get(frozenset(kinds), terms, lambda new: self._index.postings(new, kinds))

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        return self._get("traits", keys, self._index.traits)

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        return self._get("hits", keys, self._index.hits, _MOST_ENTRIES)

    def _get(
        self,
        name: object,
        keys: Collection[K],
        read: Callable[[list[K]], dict[K, V]],
        most: int = _MOST_VALUES,
    ) -> dict[K, V]:
        """A table holds None for a key that has no value. A full one starts again."""
        table = self._tables.setdefault(name, {})
        found = {key: table.get(key, _UNREAD) for key in keys}
        if unread := [key for key, value in found.items() if value is _UNREAD]:
            found |= (fresh := dict.fromkeys(unread) | read(unread))
            if len(table) > most:
                table.clear()
            table.update(fresh)
        return {key: value for key, value in found.items() if value is not None}
