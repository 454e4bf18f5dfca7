"""What a store's index offers a retriever."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from citemem.index.keys import Keep, Traits
from citemem.model.entry import Hit

if TYPE_CHECKING:
    from citemem.index.quantised import Floats


class Index(Protocol):
    """The `document.Document` of each entry and message that one scope sees.

    A store keeps and finds these values without knowing what they mean. Sessions may be numbered
    in any order: no result depends on it.
    """

    def entries_version(self) -> Hashable:
        """Changes whenever what the index holds of any entry does."""

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        """How many documents carry each label. Labels that none carries are left out."""

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        """All postings of each term, ascending. Terms that have none are left out."""

    def vocabulary(self, prefixes: Collection[str], limit: int) -> Iterable[str]:
        """For each prefix, the first `limit` terms that start with it, in code point order."""

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        """The traits of those keys that exist and are in scope."""

    def latest(self, keys: Collection[int], limit: int) -> Sequence[int]:
        """Of these keys, the greatest by `at`, `origin` and key."""

    def during(self, start: int, end: int, kinds: Collection[str], limit: int) -> Sequence[int]:
        """The keys with `start <= at < end`: the greatest, in the order of `latest`."""

    def all_during(
        self, start: int, end: int, kinds: Collection[str], most: int
    ) -> Sequence[int] | None:
        """All such keys, in any order. If there are more than `most`, it quickly returns None."""

    def vectors(self, model: str) -> Vectors:
        """The vectors that this embedding model made. Only a search with an embedder asks."""

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        """The entries and messages with these keys, less those hidden or out of scope."""

    def number(self, session: str) -> int | None:
        """The session's number in the keys."""


class Vectors(Protocol):
    """One model's vectors for each document, saved by `Changes.vectors` and deleted with it.

    A query's `vector` is little-endian float32. A document's product is that of its closest part.
    """

    def missing(self, limit: int) -> list[int]:
        """Keys in scope that have no vector yet. Asked before every search, so it is quick."""

    def nearest(
        self, vector: bytes, kinds: Collection[str], limit: int, keep: Keep | None = None
    ) -> dict[int, float]:
        """Nearly always the keys in scope with the greatest inner product, and that product."""

    def products(self, vector: bytes, keys: Collection[int]) -> dict[int, float]:
        """The inner product for each of these keys that is in scope and has a vector."""

    def closest_parts(
        self, vector: bytes, keys: Collection[int]
    ) -> tuple[dict[int, float], Floats]:
        """The `products`, and a row for each in their order: the vector of its closest part."""
