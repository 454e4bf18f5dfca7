"""The file store's `Vectors`: kept in SQLite, and searched in memory with numpy."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from sqlite3 import Connection

# An `item` is a document's key or a term. `epoch` changes whenever one of a model's rows goes.
SCHEMA = """
CREATE TABLE models(model INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, epoch TEXT);
CREATE TABLE vectors(
    row INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER, item, part INTEGER, vector BLOB,
    UNIQUE(item, model)
);
CREATE TABLE unembedded(key INTEGER, model INTEGER, part INTEGER, PRIMARY KEY(key, model))
    WITHOUT ROWID;
CREATE INDEX unembedded_by_part ON unembedded(model, part);
"""
_MODELS_KEPT = 3
"""More than one, so that programs with different embedders can share a store."""


def expect(db: Connection, keys_and_parts: Sequence[tuple[int, int]]) -> None:
    """Note that new documents have no vectors yet."""
    for (model,) in db.execute("SELECT model FROM models").fetchall():
        rows = [(key, model, part) for key, part in keys_and_parts]
        db.executemany("INSERT INTO unembedded VALUES (?, ?, ?)", rows)


def discard(db: Connection, keys: Collection[int], terms: Collection[str]) -> None:
    """Delete the vectors of these documents, and of those terms that no document has any more."""
    if not keys or not db.execute("UPDATE models SET epoch = ?", [_epoch()]).rowcount:
        return
    db.executemany("DELETE FROM unembedded WHERE key = ?", zip(keys))
    db.executemany("DELETE FROM vectors WHERE item = ?", zip(keys))
    db.executemany(
        "DELETE FROM vectors WHERE item = ?1"
        " AND NOT EXISTS (SELECT 1 FROM postings WHERE term = ?1)",
        zip(terms),
    )


def save_vectors(db: Connection, model: str, vectors: Mapping[int | str, bytes]) -> None:
    """Keep vectors by key or term, except those whose document or term has gone meanwhile."""
    known = db.execute("SELECT model FROM models WHERE name = ?", [model]).fetchone()
    number = known[0] if known else _register(db, model)
    insert = "INSERT OR IGNORE INTO vectors(model, item, part, vector) SELECT ?1, ?2,"
    rows = [(number, item, vector) for item, vector in vectors.items()]
    documents = [row for row in rows if isinstance(row[1], int)]
    db.executemany(f"{insert} part, ?3 FROM documents WHERE key = ?2", documents)
    db.executemany(
        f"{insert} NULL, ?3 FROM postings WHERE term = ?2 LIMIT 1",
        [row for row in rows if isinstance(row[1], str)],
    )
    db.executemany(
        "DELETE FROM unembedded WHERE model = ? AND key = ?", [row[:2] for row in documents]
    )


def _register(db: Connection, name: str) -> int:
    number = db.execute("INSERT INTO models VALUES (NULL, ?, ?)", (name, _epoch())).lastrowid
    assert number is not None
    for table in ("models", "vectors", "unembedded"):
        db.execute(f"DELETE FROM {table} WHERE model <= ?", [number - _MODELS_KEPT])
    db.execute("INSERT INTO unembedded SELECT key, ?, part FROM documents", [number])
    return number


def _epoch() -> str:
    return os.urandom(8).hex()
