"""The file store's `Vectors`: kept in SQLite, and searched in memory by `vector_cache.py`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from citemem.model.kinds import KINDS
from citemem.stores.files.sqlite import partitions

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from sqlite3 import Connection

    from citemem.model.scope import Scope
    from citemem.stores.files.sqlite.vector_cache import Products

# `token`, `last` and `removals` tell a process whether its copy of the vectors is current.
SCHEMA = """
CREATE TABLE models(
    model INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, token TEXT, last INTEGER,
    removals INTEGER
);
CREATE TABLE vectors(
    row INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER, key INTEGER, partition INTEGER,
    vector BLOB, UNIQUE(key, model)
);
CREATE TABLE unembedded(key INTEGER, model INTEGER, partition INTEGER, PRIMARY KEY(key, model))
    WITHOUT ROWID;
CREATE INDEX unembedded_by_partition ON unembedded(model, partition);
"""
_MODELS_KEPT = 3
"""More than one, so that programs with different embedders can share a store."""


def mark_unembedded(db: Connection, keys_and_partitions: Sequence[tuple[int, int]]) -> None:
    """Notes that new documents have no vectors yet."""
    for (model,) in db.execute("SELECT model FROM models").fetchall():
        rows = [(key, model, partition) for key, partition in keys_and_partitions]
        db.executemany("INSERT INTO unembedded VALUES (?, ?, ?)", rows)


def discard(db: Connection, keys: Collection[int]) -> None:
    if keys and db.execute("UPDATE models SET removals = removals + 1").rowcount:
        db.executemany("DELETE FROM unembedded WHERE key = ?", zip(keys))
        db.executemany("DELETE FROM vectors WHERE key = ?", zip(keys))


def save_vectors(db: Connection, model: str, vectors: Mapping[int, bytes]) -> None:
    """Keeps vectors by key, except those whose document has gone meanwhile."""
    known = db.execute("SELECT model FROM models WHERE name = ?", [model]).fetchone()
    number = known[0] if known else _register(db, model)
    db.executemany(
        "INSERT OR IGNORE INTO vectors(model, key, partition, vector)"
        " SELECT ?, key, partition, ? FROM documents WHERE key = ?",
        [(number, vector, key) for key, vector in vectors.items()],
    )
    db.executemany(
        "DELETE FROM unembedded WHERE key = ? AND model = ?", [(key, number) for key in vectors]
    )
    db.execute(
        "UPDATE models SET last = max(last, (SELECT coalesce(max(row), 0) FROM vectors))"
        " WHERE model = ?",
        [number],
    )


def _register(db: Connection, name: str) -> int:
    row = (name, os.urandom(16).hex())
    number = db.execute("INSERT INTO models VALUES (NULL, ?, ?, 0, 0)", row).lastrowid or 0
    for table in ("models", "vectors", "unembedded"):
        db.execute(f"DELETE FROM {table} WHERE model <= ?", [number - _MODELS_KEPT])
    db.execute("INSERT INTO unembedded SELECT key, ?, partition FROM documents", [number])
    return number


class ModelVectors:
    """What one scope sees of one model's vectors, within one read."""

    def __init__(self, db: Connection, scope: Scope, model: str) -> None:
        self._db, self._scope = db, scope
        self._model: tuple[int, str, int, int] | None = db.execute(
            "SELECT model, token, last, removals FROM models WHERE name = ?", [model]
        ).fetchone()
        self._computed: dict[bytes, Products] = {}

    def missing(self, limit: int) -> list[int]:
        source = (
            f"unembedded WHERE model = {self._model[0]} AND" if self._model else "documents WHERE"
        )
        sql = f"SELECT key FROM {source} {partitions.condition(self._scope)} LIMIT ?"
        return [key for (key,) in self._db.execute(sql, [limit])]

    def nearest(self, vector: bytes, kinds: Collection[str], limit: int) -> dict[int, float]:
        found = self._products(vector)
        return found.nearest(*partitions.visible(self._scope, kinds), limit) if found else {}

    def products(self, vector: bytes, keys: Collection[int]) -> dict[int, float]:
        found = self._products(vector)
        return found.of(keys, *partitions.visible(self._scope, KINDS)) if found else {}

    def _products(self, vector: bytes) -> Products | None:
        from citemem.stores.files.sqlite import vector_cache

        if self._model and vector not in self._computed:
            self._computed[vector] = vector_cache.products(self._db, *self._model, vector)
        return self._computed.get(vector)
