"""The file store's `Vectors`, in SQLite."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from citemem.index.vectors import BATCH, MODELS_KEPT, Embedded, ModelState, StoredVectors
from citemem.stores.files.sqlite import partitions

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping, Sequence
    from sqlite3 import Connection

    from citemem.model.scope import Scope

_SLOTS = MODELS_KEPT
"""A vector's id is `key * _SLOTS + model % _SLOTS`: one look-up finds it, beside its neighbours."""

# A new process reads every sketch, so they are kept apart from the numbers, which are far larger.
SCHEMA = """
CREATE TABLE models(
    model INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, token TEXT, last_row INTEGER
);
CREATE TABLE vectors(id INTEGER PRIMARY KEY, row INTEGER, partition INTEGER, numbers BLOB);
CREATE TABLE sketches(
    row INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER, key INTEGER, partition INTEGER,
    sketch BLOB
);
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
    for (model,) in db.execute("SELECT model FROM models").fetchall():
        db.executemany("DELETE FROM unembedded WHERE key = ?", zip(keys))
        db.executemany("DELETE FROM vectors WHERE id = ?", [[_id(key, model)] for key in keys])


def save_vectors(db: Connection, name: str, vectors: Mapping[int, Embedded]) -> None:
    """Keeps vectors by key, except those whose document has gone or has them by now."""
    known = db.execute("SELECT model FROM models WHERE name = ?", [name]).fetchone()
    model = known[0] if known else _register(db, name)
    row = None
    for key, (sketch, numbers) in sorted(vectors.items()):
        where = "FROM unembedded WHERE key = ? AND model = ?"
        for (partition,) in db.execute(f"SELECT partition {where}", (key, model)).fetchall():
            db.execute(f"DELETE {where}", (key, model))
            values = (model, key, partition, sketch)
            row = db.execute("INSERT INTO sketches VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
            db.execute(
                "INSERT INTO vectors VALUES (?, ?, ?, ?)",
                (_id(key, model), row, partition, numbers),
            )
    if row:
        db.execute("UPDATE models SET last_row = ? WHERE model = ?", (row, model))


def _id(key: int, model: int) -> int:
    return key * _SLOTS + model % _SLOTS


def _register(db: Connection, name: str) -> int:
    """Adds a model, in the slot of the oldest if all are taken."""
    row = (name, os.urandom(16).hex())
    model = db.execute("INSERT INTO models VALUES (NULL, ?, ?, 0)", row).lastrowid or 0
    for table in ("models", "unembedded"):
        db.execute(f"DELETE FROM {table} WHERE model <= ?", [model - _SLOTS])
    db.execute(f"DELETE FROM vectors WHERE id % {_SLOTS} = ?", [model % _SLOTS])
    db.execute("INSERT INTO unembedded SELECT key, ?, partition FROM documents", [model])
    return model


class ModelVectors(StoredVectors[int]):
    def __init__(self, db: Connection, scope: Scope, model: str) -> None:
        sql = "SELECT model, token, last_row FROM models WHERE name = ?"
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

    def sketches_after(self, row: int) -> Iterator[list[tuple[int, int, bytes]]]:
        sql = "SELECT partition, key, sketch FROM sketches WHERE row > ? AND model = ?"
        cursor = self._db.execute(sql, (row, self._number))
        while batch := cursor.fetchmany(BATCH):
            yield batch

    def numbers(self, keys: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        in_scope = partitions.check(self._scope.project, self._scope.every_project)
        return self._db.execute(
            "SELECT value, numbers FROM json_each(?) CROSS JOIN vectors v"
            f" ON v.id = value * {_SLOTS} + ? WHERE {in_scope}",
            (str(list(keys)), self._number % _SLOTS),
        )
