"""One user's sketches in memory, kept between reads and brought up to date by each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from citemem import forks
from citemem.index import quantised
from citemem.lru import LRU

if TYPE_CHECKING:
    from citemem.index.vectors import ModelState, StoredVectors

_SEGMENT = 1 << 15
"""Sketches are held in arrays of about this many, so that adding one copies little."""
_KEPT_BYTES = 1 << 28
_OVERHEAD_BYTES = 1 << 14
_FAINT = 0.5
"""The signs of the query's dimensions below this share of a typical one say little."""
_MOST_TIED = 5000


class _Segment(NamedTuple):
    rows: NDArray[np.int64]
    """For each sketch, its document's row in the store."""
    words: NDArray[np.uint64]
    """One sketch a column."""

    def distances(self, signs: NDArray[np.uint64], mask: NDArray[np.uint64]) -> NDArray[np.uint16]:
        """For each sketch, in how many of the mask's dimensions it differs from the signs."""
        total = np.zeros(len(self.rows), np.uint16)
        for word, sign_word, mask_word in zip(self.words, signs, mask, strict=True):
            total += np.bitwise_count((word ^ sign_word) & mask_word)
        return total


class Sketches(NamedTuple):
    """Never changed once made, so that any number of searches can use it at once."""

    last_row: int
    removals: int
    segments: dict[Hashable, list[_Segment]]
    """By the store's partition."""

    def likely_rows(
        self, query: quantised.Floats, wanted: Callable[[Any], bool], count: int
    ) -> list[int]:
        """The rows of at least `count` documents in the wanted partitions, if there are so many."""
        segments = [each for key, held in self.segments.items() if wanted(key) for each in held]
        if not segments:
            return []
        rows = np.concatenate([segment.rows for segment in segments])
        if len(rows) <= count:
            return list(set(rows.tolist()))
        strong = np.abs(query) >= _FAINT * np.sqrt(np.mean(query**2))
        signs, mask = quantised.bits(np.array([query > 0, strong]))
        distances = np.concatenate([segment.distances(signs, mask) for segment in segments])
        taken = count
        while True:
            furthest = np.partition(distances, taken - 1)[taken - 1]
            closer, tied = rows[distances < furthest], rows[distances == furthest]
            found = {*closer.tolist(), *tied[-max(taken, _MOST_TIED) :].tolist()}
            # The parts of one long document may have taken many of the places.
            if 2 * len(found) >= count or taken == len(rows):
                return list(found)
            taken = min(4 * taken, len(rows))


def _size(sketches: Sketches) -> int:
    segments = [segment for held in sketches.segments.values() for segment in held]
    size = sum([segment.rows.nbytes + segment.words.nbytes for segment in segments])
    return min(_OVERHEAD_BYTES + size, _KEPT_BYTES)  # so that even the largest is kept


_kept: LRU[str, Sketches] = LRU(_KEPT_BYTES, _size)
_updating = forks.thread_lock()


def current(stored: StoredVectors[Any], model: ModelState, dimensions: int) -> Sketches:
    """Sketches that are at least as new as the read. Those of newer rows do no harm."""
    known = _kept.get(model.token)
    if known and known.last_row >= model.last_row and known.removals >= model.removals:
        return known
    with _updating:
        last_row, removals, segments = _kept.get(model.token) or (0, model.removals, {})
        segments = dict(segments)
        if model.removals > removals:
            segments = _without_removed(segments, stored.rows(), model.last_row)
        if model.last_row > last_row:
            for batch in stored.sketches_after(last_row):
                _add(segments, batch, quantised.words(dimensions))
        updated = Sketches(max(last_row, model.last_row), max(removals, model.removals), segments)
        return _kept.set(model.token, updated)


def _without_removed(
    segments: dict[Hashable, list[_Segment]], alive: Iterable[int], last_row: int
) -> dict[Hashable, list[_Segment]]:
    alive_rows = np.fromiter(alive, np.int64)

    def kept(segment: _Segment) -> _Segment:
        keep = np.isin(segment.rows, alive_rows) | (segment.rows > last_row)
        return _Segment(segment.rows[keep], segment.words.compress(keep, axis=1))

    return {partition: list(map(kept, held)) for partition, held in segments.items()}


def _add(
    segments: dict[Hashable, list[_Segment]],
    batch: Sequence[tuple[Hashable, int, bytes]],
    words: int,
) -> None:
    by_partition = defaultdict(list)
    for partition, row, sketch in batch:
        by_partition[partition].append((row, sketch))
    for partition, added in by_partition.items():
        rows, sketches = zip(*added, strict=True)
        parts = [len(sketch) // (8 * words) for sketch in sketches]
        columns = np.frombuffer(b"".join(sketches), "<u8").reshape(-1, words).T
        new = _Segment(np.repeat(rows, parts), np.ascontiguousarray(columns))
        held = list(segments.get(partition, []))
        if held and len(held[-1].rows) < _SEGMENT:
            last = held.pop()
            new = _Segment(np.hstack([last.rows, new.rows]), np.hstack([last.words, new.words]))
        segments[partition] = [*held, new]
