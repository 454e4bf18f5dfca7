"""Listing and counting the entries that a caller chooses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.search.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Sequence

    from citemem.index.filters import Filter
    from citemem.model.entry import Entry
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore


@dataclass(frozen=True)
class Listing:
    kinds: Sequence[str]
    containing: str
    confirmed: bool | None
    filter: Filter | None

    def __post_init__(self) -> None:
        if self.confirmed not in (None, True, False):
            raise InvalidInput(f"confirmed must be True or False; got {self.confirmed!r:.60}.")

    def page(self, store: ScopedStore, limit: int | None, offset: int) -> list[Entry]:
        limit = None if limit is None else validation.whole_number("limit", limit, 0)
        offset = validation.whole_number("offset", offset, 0)
        return store.read(
            lambda reader: reader.entries(**self._chosen(reader), limit=limit, offset=offset)
        )

    def total(self, store: ScopedStore) -> int:
        return store.read(lambda reader: reader.count(**self._chosen(reader)))

    def _chosen(self, reader: Reader) -> dict[str, Any]:
        keys = self.filter and Selection(reader.index, self.filter, self.kinds).list_keys()
        return {
            "kinds": self.kinds,
            "containing": self.containing or "",
            "confirmed": self.confirmed,
            "keys": keys,
        }
