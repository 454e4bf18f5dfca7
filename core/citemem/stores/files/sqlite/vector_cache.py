"""One model's vectors in memory, kept between reads and brought up to date by each."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Collection
    from sqlite3 import Connection

    from numpy.typing import NDArray

_KEPT = 64
_KEPT_BYTES = 1 << 30


class Products(NamedTuple):
    """A query's product with each vector, in the order of the keys."""

    keys: NDArray[np.int64]
    parts: NDArray[np.int64]
    values: NDArray[np.float32]

    def nearest(self, parts: Collection[int], mask: int, limit: int) -> dict[int, float]:
        places = np.flatnonzero(self._among(self.parts, parts, mask))
        if len(places) > limit:
            places = places[np.argpartition(self.values[places], -limit)[-limit:]]
        return self._at(places)

    def of(self, keys: Collection[int], parts: Collection[int], mask: int) -> dict[int, float]:
        if not len(self.keys):
            return {}
        wanted = np.fromiter(keys, np.int64, len(keys))
        places = np.searchsorted(self.keys[:-1], wanted)
        places = places[self.keys[places] == wanted]
        return self._at(places[self._among(self.parts[places], parts, mask)])

    def _at(self, places: NDArray[np.intp]) -> dict[int, float]:
        # Rounded, so that equal texts tie whatever their rows' alignment in memory.
        values = self.values[places].round(4)
        return dict(zip(self.keys[places].tolist(), values.tolist(), strict=True))

    @staticmethod
    def _among(found: NDArray[np.int64], parts: Collection[int], mask: int) -> NDArray[np.bool_]:
        masked, among = found & mask, np.zeros(len(found), np.bool_)
        for part in parts:
            among |= masked == part
        return among


class _Matrix:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.last = self.removals = self.used = 0
        self.vectors = np.empty((0, 0), "<f4")
        self.rows = np.empty((4, 0), np.int64)
        """Of each live vector: its key, part, row in the table and place in `vectors`."""

    def follow(self, db: Connection, model: int, last: int, removals: int) -> None:
        if removals > self.removals:
            alive = db.execute("SELECT row FROM vectors WHERE model = ?", [model]).fetchall()
            kept = np.isin(self.rows[2], alive) | (self.rows[2] > last)
            self.vectors[self.rows[3, ~kept]] = 0
            self.rows, self.removals = self.rows[:, kept], removals
        if last <= self.last:
            return
        cursor = db.execute(
            "SELECT key, part, row, vector FROM vectors WHERE row > ? AND +model = ?",
            (self.last, model),
        )
        added = [self.rows]
        while batch := cursor.fetchmany(4096):
            keys, parts, rows, blobs = zip(*batch, strict=True)
            start = self._append(
                np.frombuffer(b"".join(blobs), "<f4").reshape(len(batch), -1), last
            )
            added.append(np.array([keys, parts, rows, range(start, self.used)], np.int64))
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


_matrices: dict[str, _Matrix] = {}
_lock = threading.Lock()


def products(
    db: Connection, model: int, token: str, last: int, removals: int, vector: bytes
) -> Products:
    """The arguments after `db` are the model's row in `models`."""
    with _lock:
        _matrices[token] = matrix = _matrices.pop(token, None) or _Matrix()
        while len(_matrices) > 1 and (
            len(_matrices) > _KEPT
            or sum(4 * each.used * each.vectors.shape[1] for each in _matrices.values())
            > _KEPT_BYTES
        ):
            del _matrices[next(iter(_matrices))]
    with matrix.lock:
        matrix.follow(db, model, last, removals)
        vectors, (keys, parts, _, places) = matrix.vectors[: matrix.used], matrix.rows
    # Row by row: BLAS would spread one product over threads, which stall on a busy machine.
    query = np.frombuffer(vector, "<f4")
    values = (vectors[:, None] @ query)[:, 0] if len(vectors) else query[:0]
    return Products(keys, parts, values[places])
