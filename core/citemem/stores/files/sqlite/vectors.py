"""The file store's `Vectors`, in SQLite."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from citemem.index.vectors import MODELS_KEPT, SKETCH_BATCH, Embedded, ModelState, StoredVectors
from citemem.stores.files.sqlite import partitions

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping, Sequence
    from sqlite3 import Connection

    from citemem.model.scope import Scope

# A new process reads every sketch, so they are kept apart from the numbers, which are far larger.
SCHEMA = """
CREATE TABLE models(
    model INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, token TEXT, last_row INTEGER,
    removals INTEGER
);
CREATE TABLE vectors(
    row INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER, key INTEGER, partition INTEGER,
    numbers BLOB, UNIQUE(key, model)
);
CREATE TABLE sketches(row INTEGER PRIMARY KEY, model INTEGER, partition INTEGER, sketch BLOB);
CREATE TRIGGER vector_deleted AFTER DELETE ON vectors
    BEGIN DELETE FROM sketches WHERE row = old.row; END;
CREATE TABLE unembedded(key INTEGER, model INTEGER, partition INTEGER, PRIMARY KEY(key, model))
    WITHOUT ROWID;
CREATE INDEX unembedded_by_partition ON unembedded(model, partition);
"""


def mark_unembedded(db: Connection, keys_and_partitions: Sequence[tuple[int, int]]) -> None:
    """Notes that new documents have no vectors yet."""
    for (model,) in db.execute("SELECT model FROM models").fetchall():
        rows = [(key, model, partition) for key, partition in keys_and_partitions]
        db.executemany("INSERT INTO unembedded VALUES (?, ?, ?)", rows)


def discard(db: Connection, keys: Collection[int]) -> None:
    if keys and db.execute("UPDATE models SET removals = removals + 1").rowcount:
        db.executemany("DELETE FROM unembedded WHERE key = ?", zip(keys))
        db.executemany("DELETE FROM vectors WHERE key = ?", zip(keys))


def save_vectors(db: Connection, model: str, vectors: Mapping[int, Embedded]) -> None:
    """Keeps vectors by key, except those whose document has gone meanwhile."""
    known = db.execute("SELECT model FROM models WHERE name = ?", [model]).fetchone()
    number = known[0] if known else _register(db, model)
    db.executemany(
        "INSERT OR IGNORE INTO vectors(model, key, partition, numbers)"
        " SELECT ?, key, partition, ? FROM documents WHERE key = ?",
        [(number, embedded.numbers, key) for key, embedded in vectors.items()],
    )
    db.executemany(
        "INSERT OR IGNORE INTO sketches"
        " SELECT row, model, partition, ? FROM vectors WHERE key = ? AND model = ?",
        [(embedded.sketch, key, number) for key, embedded in vectors.items()],
    )
    db.executemany(
        "DELETE FROM unembedded WHERE key = ? AND model = ?", [(key, number) for key in vectors]
    )
    db.execute(
        "UPDATE models SET last_row = max(last_row, (SELECT coalesce(max(row), 0) FROM vectors))"
        " WHERE model = ?",
        [number],
    )


def _register(db: Connection, name: str) -> int:
    row = (name, os.urandom(16).hex())
    number = db.execute("INSERT INTO models VALUES (NULL, ?, ?, 0, 0)", row).lastrowid or 0
    for table in ("models", "vectors", "unembedded"):
        db.execute(f"DELETE FROM {table} WHERE model <= ?", [number - MODELS_KEPT])
    db.execute("INSERT INTO unembedded SELECT key, ?, partition FROM documents", [number])
    return number


class ModelVectors(StoredVectors[int]):
    def __init__(self, db: Connection, scope: Scope, model: str) -> None:
        sql = "SELECT model, token, last_row, removals FROM models WHERE name = ?"
        self._number, *state = db.execute(sql, [model]).fetchone() or [None]
        self._db, self._scope = db, scope
        super().__init__(ModelState(*state) if state else None)

    def missing(self, limit: int) -> list[int]:
        source = f"unembedded WHERE model = {self._number} AND" if self.model else "documents WHERE"
        sql = f"SELECT key FROM {source} {partitions.condition(self._scope)} LIMIT ?"
        return [key for (key,) in self._db.execute(sql, [limit])]

    def sees(self, partition: int, kinds: Collection[str]) -> bool:
        numbers, mask = partitions.visible(self._scope, tuple(kinds))
        return partition & mask in numbers

    def rows(self) -> Iterator[int]:
        found = self._db.execute("SELECT row FROM sketches WHERE model = ?", [self._number])
        return (row for (row,) in found)

    def sketches_after(self, row: int) -> Iterator[list[tuple[int, int, bytes]]]:
        sql = "SELECT partition, row, sketch FROM sketches WHERE row > ? AND model = ?"
        cursor = self._db.execute(sql, (row, self._number))
        while batch := cursor.fetchmany(SKETCH_BATCH):
            yield batch

    def numbers_of_rows(self, rows: Sequence[int]) -> list[tuple[int, bytes]]:
        sql = "SELECT v.key, numbers FROM json_each(?) CROSS JOIN vectors v ON row = value"
        return self._db.execute(sql, [str(list(rows))]).fetchall()

    def numbers_of_keys(self, keys: Sequence[int]) -> list[tuple[int, bytes]]:
        return self._db.execute(
            "SELECT v.key, numbers FROM json_each(?) CROSS JOIN vectors v"
            f" ON v.key = value AND model = ? WHERE +{partitions.condition(self._scope)}",
            (str(list(keys)), self._number),
        ).fetchall()
