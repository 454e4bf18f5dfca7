"""What a retriever must do, and what a store's index offers it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    from datetime import datetime

    from citemem.model import Hit
    from citemem.stores.protocol import Reader

SEQ_BITS = 24
"""A key of the index is `number << SEQ_BITS | seq`, so neighbouring messages have neighbouring
keys. Each session has a number, and each entry has one to itself, with a `seq` of 0."""
CODE_BITS = 3
"""A posting is `key << CODE_BITS | code`, with the code that `Document.terms` gives the term."""

Traits: TypeAlias = tuple[int, int, int, str]
"""A `Document`'s `at`, `origin`, `shape` and `speaker`."""


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """Plain text, never syntax."""
    kinds: Collection[str]
    limit: int
    now: datetime
    """What "last week" is counted from."""
    keywords: Sequence[str] = ()
    """The same query as separate keywords, when the caller gave it so."""
    skip: tuple[str, int] | None = None
    """A session, and the `seq` from which the model can still see its messages."""
    unasked: bool = False
    """The hits go into a prompt unasked, so it is better to return none than weak ones."""


class Retriever(Protocol):
    def search(self, query: Query, reader: Reader) -> Sequence[Hit]:
        """At most `query.limit` hits, best first."""


class Index(Protocol):
    """The `document.Document` of each entry and message that one scope sees.

    A store keeps and finds these values without knowing what they mean. Sessions may be numbered
    in any order: no result depends on it.
    """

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

    def vectors(self, model: str) -> Vectors:
        """The vectors that this embedding model made. Only a search with an embedder asks."""

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        """The entries and messages with these keys, less those hidden or out of scope."""

    def number(self, session: str) -> int | None:
        """The session's number in the keys."""


class Vectors(Protocol):
    """One model's vector for each document, saved by `Changes.vectors` and deleted with it.

    Vectors are little-endian float32. Stored ones have length 1, or are all zeros.
    """

    def missing(self, limit: int) -> list[int]:
        """Keys in scope that have no vector yet. Asked before every search, so it is quick."""

    def nearest(self, vector: bytes, kinds: Collection[str], limit: int) -> dict[int, float]:
        """The keys in scope with the greatest inner product, and that product."""

    def products(self, vector: bytes, keys: Collection[int]) -> dict[int, float]:
        """The inner product for each of these keys that is in scope and has a vector."""
