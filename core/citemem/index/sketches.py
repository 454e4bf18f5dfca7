"""One user's sketches in memory, kept between reads and brought up to date by each.

Those of documents that have gone stay until they get in the way: they only shortlist a key for
which the store then has nothing.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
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


class _Segment(NamedTuple):
    keys: NDArray[np.int64]
    """For each sketch, its document's key."""
    words: NDArray[np.uint64]
    """One sketch a column."""

    def distances(self, signs: NDArray[np.uint64], mask: NDArray[np.uint64]) -> NDArray[Any]:
        """For each sketch, in how many of the mask's dimensions it differs from the signs."""
        # Bytes, if they can hold it, add several times as fast.
        total = np.zeros(len(self.keys), np.min_scalar_type(np.bitwise_count(mask).sum()))
        differing = np.empty(len(self.keys), np.uint64)
        for word, sign_word, mask_word in zip(self.words, signs, mask, strict=True):
            np.bitwise_xor(word, sign_word, out=differing)
            differing &= mask_word
            total += np.bitwise_count(differing)
        return total


class Sketches(NamedTuple):
    """Never changed once made, so that any number of searches can use it at once."""

    last_row: int
    segments: dict[Hashable, list[_Segment]]
    """By the store's partition."""

    def likely_keys(
        self, query: quantised.Floats, wanted: Callable[[Any], bool], count: int
    ) -> Iterator[set[int]]:
        """The keys of the `count` closest sketches in the wanted partitions, then of ever more."""
        segments = [each for key, held in self.segments.items() if wanted(key) for each in held]
        if not segments:
            return
        strong = np.abs(query) >= _FAINT * np.sqrt(query @ query / len(query))
        signs, mask = quantised.bits(np.array([query > 0, strong]))
        distances = [segment.distances(signs, mask) for segment in segments]
        every_distance = np.concatenate(distances)

        def count_within(distance: int) -> int:
            return int(np.count_nonzero(every_distance <= distance))

        while count < len(every_distance):
            # Without AVX-512, this is several times as quick as `np.partition`.
            furthest = bisect_right(range(int(every_distance.max())), count, key=count_within)
            keys: set[int] = set()
            for segment, each in zip(segments, distances, strict=True):
                keys.update(segment.keys[np.flatnonzero(each <= furthest)].tolist())
            yield keys
            count *= 4
        yield {key for segment in segments for key in segment.keys.tolist()}


def _size(sketches: Sketches) -> int:
    segments = [segment for held in sketches.segments.values() for segment in held]
    size = sum([segment.keys.nbytes + segment.words.nbytes for segment in segments])
    return min(_OVERHEAD_BYTES + size, _KEPT_BYTES)  # so that even the largest is kept


_kept: LRU[str, Sketches] = LRU(_KEPT_BYTES, _size)
_updating = forks.thread_lock()


def current(stored: StoredVectors[Any], model: ModelState, dimensions: int) -> Sketches:
    """Sketches that are at least as new as the read."""
    if (known := _kept.get(model.token)) and known.last_row >= model.last_row:
        return known
    with _updating:  # or threads that start together would each read them all
        known = _kept.get(model.token) or Sketches(0, {})
        segments = dict(known.segments)
        for batch in stored.sketches_after(known.last_row):
            _add(segments, batch, quantised.words(dimensions))
        return _kept.set(model.token, Sketches(max(known.last_row, model.last_row), segments))


def discard(model: ModelState) -> None:
    _kept.discard(model.token.__eq__)


def _add(
    segments: dict[Hashable, list[_Segment]],
    batch: Sequence[tuple[Hashable, int, bytes]],
    words: int,
) -> None:
    by_partition = defaultdict(list)
    for partition, key, sketch in batch:
        by_partition[partition].append((key, sketch))
    for partition, added in by_partition.items():
        keys, sketches = zip(*added, strict=True)
        parts = [len(sketch) // (8 * words) for sketch in sketches]
        columns = np.frombuffer(b"".join(sketches), "<u8").reshape(-1, words).T
        new = _Segment(np.repeat(keys, parts), np.ascontiguousarray(columns))
        held = list(segments.get(partition, []))
        if held and len(held[-1].keys) < _SEGMENT:
            last = held.pop()
            new = _Segment(np.hstack([last.keys, new.keys]), np.hstack([last.words, new.words]))
        segments[partition] = [*held, new]
