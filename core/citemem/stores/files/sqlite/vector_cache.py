"""One model's vectors in memory, kept between reads and brought up to date by each."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from citemem import forks
from citemem.lru import LRU

if TYPE_CHECKING:
    from collections.abc import Collection
    from sqlite3 import Connection

    from numpy.typing import NDArray

_KEPT_BYTES = 1 << 30


class Products(NamedTuple):
    """A query's product with each vector, in the order of the keys."""

    keys: NDArray[np.int64]
    partitions: NDArray[np.int64]
    values: NDArray[np.float32]

    def nearest(self, partitions: Collection[int], mask: int, limit: int) -> dict[int, float]:
        positions = np.flatnonzero(self._among(self.partitions, partitions, mask))
        if len(positions) > limit:
            positions = positions[np.argpartition(self.values[positions], -limit)[-limit:]]
        return self._at(positions)

    def of(self, keys: Collection[int], partitions: Collection[int], mask: int) -> dict[int, float]:
        if not len(self.keys):
            return {}
        wanted = np.fromiter(keys, np.int64, len(keys))
        positions = np.searchsorted(self.keys[:-1], wanted)
        positions = positions[self.keys[positions] == wanted]
        return self._at(positions[self._among(self.partitions[positions], partitions, mask)])

    def _at(self, positions: NDArray[np.intp]) -> dict[int, float]:
        # Rounded, so that equal texts tie whatever their rows' alignment in memory.
        values = self.values[positions].round(4)
        return dict(zip(self.keys[positions].tolist(), values.tolist(), strict=True))

    @staticmethod
    def _among(
        found: NDArray[np.int64], partitions: Collection[int], mask: int
    ) -> NDArray[np.bool_]:
        masked, among = found & mask, np.zeros(len(found), np.bool_)
        for partition in partitions:
            among |= masked == partition
        return among


class _Matrix:
    def __init__(self) -> None:
        self.lock = forks.thread_lock()
        self.last = self.removals = self.used = 0
        self.vectors = np.empty((0, 0), "<f4")
        self.rows = np.empty((4, 0), np.int64)
        """Of each live vector: its key, partition, row in the table and position in `vectors`."""

    def follow(self, db: Connection, model: int, last: int, removals: int) -> None:
        if removals > self.removals:
            alive = db.execute("SELECT row FROM vectors WHERE model = ?", [model]).fetchall()
            kept = np.isin(self.rows[2], alive) | (self.rows[2] > last)
            self.vectors[self.rows[3, ~kept]] = 0
            self.rows, self.removals = self.rows[:, kept], removals
        if last <= self.last:
            return
        cursor = db.execute(
            "SELECT key, partition, row, vector FROM vectors WHERE row > ? AND +model = ?",
            (self.last, model),
        )
        added = [self.rows]
        while batch := cursor.fetchmany(4096):
            keys, partitions, rows, blobs = zip(*batch, strict=True)
            start = self._append(
                np.frombuffer(b"".join(blobs), "<f4").reshape(len(batch), -1), last
            )
            added.append(np.array([keys, partitions, rows, range(start, self.used)], np.int64))
        joined = np.concatenate(added, axis=1)
        self.rows, self.last = joined[:, np.argsort(joined[0], kind="stable")], last

    def _append(self, block: NDArray[np.float32], last: int) -> int:
        start, end = self.used, self.used + len(block)
        if end > len(self.vectors):
            # Room that is never written takes no memory.
            grown = np.empty((max(2 * end, min(last, 64 * end)), block.shape[1]), "<f4")
            if start:
                grown[:start] = self.vectors[:start]
            self.vectors = grown
        self.vectors[start:end], self.used = block, end
        return start


def _weight(matrix: _Matrix) -> int:
    """Its bytes, within bounds that keep at most 64 matrices, and always the last one used."""
    return min(max(matrix.vectors[: matrix.used].nbytes, _KEPT_BYTES // 64), _KEPT_BYTES)


_matrices: LRU[str, _Matrix] = LRU(_KEPT_BYTES, _weight)


def products(
    db: Connection, model: int, token: str, last: int, removals: int, vector: bytes
) -> Products:
    """The arguments after `db` are the model's row in `models`."""
    matrix = _matrices.get(token) or _Matrix()
    with matrix.lock:
        matrix.follow(db, model, last, removals)
        vectors, (keys, partitions, _, positions) = matrix.vectors[: matrix.used], matrix.rows
    _matrices.set(token, matrix)
    # Row by row: BLAS would spread one product over threads, which stall on a busy machine.
    query = np.frombuffer(vector, "<f4")
    values = (vectors[:, None] @ query)[:, 0] if len(vectors) else query[:0]
    return Products(keys, partitions, values[positions])
