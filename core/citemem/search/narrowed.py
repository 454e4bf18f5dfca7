"""A reader and an index that hold only what passes a filter, so that any retriever honours it."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING, Any

from citemem.index.keys import CODE_BITS
from citemem.search.selection import ALL

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence

    from citemem.index.keys import Keep, Traits
    from citemem.model.entry import Entry, Hit
    from citemem.model.message import Message
    from citemem.protocols.index import Index, Vectors
    from citemem.protocols.store import Reader
    from citemem.search.selection import Selection

_SPARE = 4
"""So many times the wanted keys usually hold enough that pass."""
_FEW_VECTORS = 200
_SAMPLE, _FEWEST_PASSING = 40, 0.04
"""Of at least so many candidates, this share should pass."""
SMALL_STORE = 300
"""With so few documents, all of them can be candidates."""


class TooFewPass(Exception):
    """Hardly any of the best candidates pass, so a `strict` index will be quicker."""


class NarrowedIndex:
    """Its postings are narrowed only if it is `strict`, since that costs a look at each of them.

    Otherwise a retriever weighs terms and neighbours as in a plain search, and its candidates are
    narrowed. That suits a filter that many pass.
    """

    def __init__(self, index: Index, selection: Selection, size: int, *, strict: bool) -> None:
        self._index, self._selection, self._strict = index, selection, strict
        self._share = 1.0 if selection.keys is None else len(selection.keys) / max(size, 1)
        self._may_give_up = not strict and size > SMALL_STORE
        self._runs: list[Sequence[int]] = []
        self._candidates: set[int] = set()
        """Keys that the retriever has asked about, and that pass."""

    def may_hold_more(self) -> bool:
        """Whether a key passes, and has a term that was looked up, yet was never a candidate."""
        keys = {posting >> CODE_BITS for run in self._runs for posting in run} - self._candidates
        return bool(keys and self._selection.passing(keys))

    def entries_version(self) -> Hashable:
        return self._index.entries_version()

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        """Scaled down with the postings, which keeps a common term common."""
        counts = self._index.tally(labels) if self._share else {}
        return {label: ceil(count * self._share) for label, count in counts.items()}

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        runs = self._index.postings(terms, kinds)
        if not self._strict:
            # A term with "#" marks a sort of message, and is no word of the query.
            self._runs += [run for term, run in runs.items() if not term.startswith("#")]
            return runs
        narrowed = self._selection.postings_of_passing
        return {term: left for term, run in runs.items() if (left := narrowed(run))}

    def vocabulary(self, prefixes: Collection[str], limit: int) -> Iterable[str]:
        return self._index.vocabulary(prefixes, limit)

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        found = self._index.traits(self._selection.passing_but_for_time(keys))
        if span := self._selection.span:
            found = {key: each for key, each in found.items() if span[0] <= each[0] < span[1]}
        self._check(len(keys), len(found))
        self._candidates.update(found)
        return found

    def latest(self, keys: Collection[int], limit: int) -> Sequence[int]:
        if len(keys) > (sample := max(_SPARE * limit, _SAMPLE)):
            likely = self._in_order(self._index.latest(keys, sample))
            self._check(sample, len(likely))
            if len(likely) >= limit:
                return likely[:limit]
        return self._index.latest(self._selection.passing(keys), limit)

    def during(self, start: int, end: int, kinds: Collection[str], limit: int) -> Sequence[int]:
        if span := self._selection.span:
            start, end = max(start, span[0]), min(end, span[1])
        found = self._index.during(start, end, kinds, limit)
        kept = self._in_order(found)
        if len(kept) < len(found) == limit:
            kept = self._in_order(self._index.during(start, end, kinds, ALL))
        return kept[:limit]

    def all_during(
        self, start: int, end: int, kinds: Collection[str], most: int
    ) -> Sequence[int] | None:
        keys = self.during(start, end, kinds, most + 1)
        return keys if len(keys) <= most else None

    def vectors(self, model: str) -> Vectors:
        return _NarrowedVectors(self._index.vectors(model), self._selection)

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        self._candidates.update(self._selection.passing(set(keys) - self._candidates))
        return self._index.hits(self._candidates.intersection(keys))

    def number(self, session: str) -> int | None:
        return self._index.number(session)

    def _check(self, asked: int, passing: int) -> None:
        if self._may_give_up and asked >= _SAMPLE and passing < _FEWEST_PASSING * asked:
            raise TooFewPass

    def _in_order(self, keys: Sequence[int]) -> list[int]:
        passing = set(self._selection.passing(keys))
        return [key for key in keys if key in passing]


class _NarrowedVectors:
    def __init__(self, vectors: Vectors, selection: Selection) -> None:
        self._vectors, self._selection = vectors, selection
        self.missing, self.products = vectors.missing, vectors.products
        self.closest_parts = vectors.closest_parts

    def nearest(
        self, vector: bytes, kinds: Collection[str], limit: int, keep: Keep | None = None
    ) -> dict[int, float]:
        keys = self._selection.keys
        if keys is None or len(keys) > _FEW_VECTORS:
            return self._vectors.nearest(vector, kinds, limit, self._selection.passing)
        found = self.products(vector, keys)
        return {key: found[key] for key in sorted(found, key=found.__getitem__)[-limit:]}


class NarrowedReader:
    """A `Reader`, for a retriever. What does not return entries or messages is the reader's own."""

    def __init__(self, reader: Reader, index: Index, passes: Callable[[Hit], bool]) -> None:
        self._reader, self.index, self._passes = reader, index, passes

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)

    def entry(self, id: str) -> Entry | None:
        found = self._reader.entry(id)
        return found if found and self._passes(found) else None

    def entries(
        self, kinds: Collection[str], *, limit: int | None = None, offset: int = 0, **rest: Any
    ) -> list[Entry]:
        return list(filter(self._passes, self._reader.entries(kinds, **rest)))[offset:][:limit]

    def messages(self, session: str, start: int = 1, end: int | None = None) -> list[Message]:
        return list(filter(self._passes, self._reader.messages(session, start, end)))

    def every_message(self) -> Iterator[Message]:
        return filter(self._passes, self._reader.every_message())
