"""The PostgreSQL store's `Vectors`, on pgvector.

Their table is made with the first vector, so that a store with no embedder needs no extension.
A search is exact: an approximate index over all users would miss most of one user's rows.
"""

import struct
from collections.abc import Collection, Mapping

import psycopg

from citemem.errors import StoreError
from citemem.stores.postgres import encoding, migrations
from citemem.stores.postgres.transaction import OWN, SEEN, Transaction, each

_TABLE = """
CREATE TABLE vectors(
    owner uuid, key bigint, model uuid, place bigint, kind smallint, vector {0}.vector,
    PRIMARY KEY(owner, key, model),
    FOREIGN KEY(owner, key) REFERENCES documents ON DELETE CASCADE,
    FOREIGN KEY(owner, model) REFERENCES models ON DELETE CASCADE
) WITH (toast_tuple_target = 8160)
"""
_EXTENSION_SCHEMA = (
    "(SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector')"
)
_MODEL = "model = %(model)s::uuid"
_KNOWN = f"SELECT {_EXTENSION_SCHEMA} FROM models WHERE {OWN} AND {_MODEL}"
_MODELS_KEPT = 3
"""More than one, so that programs with different embedders can share a store."""


class PostgresVectors:
    def __init__(self, tx: Transaction, model: str) -> None:
        self._tx, self._model = tx, encoding.hashed(model)
        known = tx.rows(_KNOWN, model=self._model)
        self._extension: str | None = known[0][0] if known else None
        """pgvector's schema, if the user has vectors of this model."""
        if self._extension is None:
            _require_pgvector(tx)

    def missing(self, limit: int) -> list[int]:
        source = f"unembedded WHERE {_MODEL} AND" if self._extension else "documents WHERE"
        sql = f"SELECT key FROM {source} {OWN} AND {SEEN} ORDER BY key LIMIT %(limit)s::bigint"
        return [key for (key,) in self._tx.rows(sql, model=self._model, limit=limit)]

    def nearest(self, vector: bytes, kinds: Collection[str], limit: int) -> dict[int, float]:
        return self._products(
            f"SELECT {self._product} FROM vectors WHERE {OWN} AND {_MODEL} AND {SEEN}"
            " AND kind = ANY(%(kinds)s::smallint[]) ORDER BY 2 DESC, key LIMIT %(limit)s::bigint",
            vector,
            kinds=encoding.kinds(kinds),
            limit=str(limit),
        )

    def products(self, vector: bytes, keys: Collection[int]) -> dict[int, float]:
        sql = each("vectors", self._product, "key", "bigint", f"{_MODEL} AND {SEEN}")
        return self._products(sql, vector, each=encoding.array(keys))

    @property
    def _product(self) -> str:
        query = f"(SELECT %(vector)s::{self._extension}.vector)"
        return f"key, {self._extension}.inner_product(vector, {query})"

    def _products(self, sql: str, vector: bytes, **values: str) -> dict[int, float]:
        if not self._extension:
            return {}
        return dict(self._tx.rows(sql, model=self._model, vector=_literal(vector), **values))


def mark_unembedded(tx: Transaction, places: Mapping[int, int]) -> None:
    """Notes that the documents with these keys have no vectors yet."""
    tx.queue(
        "INSERT INTO unembedded SELECT owner, key, model, place FROM models,"
        f" unnest(%(keys)s::bigint[], %(places)s::bigint[]) AS new(key, place) WHERE {OWN}",
        keys=encoding.array(places),
        places=encoding.array(places.values()),
    )


def save(tx: Transaction, name: str, made: Mapping[int, bytes]) -> None:
    """Keeps vectors by key, except those whose document has gone meanwhile."""
    model = encoding.hashed(name)
    known = tx.rows(_KNOWN, model=model)
    extension = known[0][0] if known else _register(tx, model)
    for keys in encoding.batches(list(made), 1000):
        tx.queue(
            "INSERT INTO vectors SELECT owner, new.key, %(model)s::uuid, place, kind, vector"
            f" FROM unnest(%(keys)s::bigint[], %(vectors)s::{extension}.vector[])"
            " AS new(key, vector),"
            f" LATERAL (SELECT * FROM documents WHERE {OWN} AND key = new.key OFFSET 0) AS document"
            " ON CONFLICT DO NOTHING",
            model=model,
            keys=encoding.array(keys),
            vectors=encoding.array(f'"{_literal(made[key])}"' for key in keys),
        )
        tx.queue(
            f"DELETE FROM unembedded WHERE {OWN} AND {_MODEL} AND key = ANY(%(keys)s::bigint[])",
            model=model,
            keys=encoding.array(keys),
        )


def _register(tx: Transaction, model: str) -> str:
    extension = _prepare(tx)
    tx.insert("models", "model uuid, position bigint", [(model, tx.user.next_number())])
    tx.queue(
        f"DELETE FROM models WHERE {OWN} AND model IN"
        f" (SELECT model FROM models WHERE {OWN} ORDER BY position DESC OFFSET {_MODELS_KEPT})"
    )
    tx.queue(
        "INSERT INTO unembedded SELECT owner, key, %(model)s::uuid, place FROM documents"
        f" WHERE {OWN}",
        model=model,
    )
    return extension


def _prepare(tx: Transaction) -> str:
    """Makes the extension and the table if need be, and returns the extension's schema."""
    connection = tx.connection
    if not migrations.has_table(connection, tx.schema, "vectors"):
        _require_pgvector(tx)
        migrations.lock(connection, "pgvector")
        try:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        except psycopg.errors.InsufficientPrivilege:
            raise StoreError(
                "An embedder needs pgvector, which this role may not switch on. "
                "As a superuser, run this in the database: CREATE EXTENSION vector;"
            ) from None
    extension: str = tx.rows(f"SELECT {_EXTENSION_SCHEMA}")[0][0]
    if not migrations.has_table(connection, tx.schema, "vectors"):
        connection.execute(_TABLE.format(extension))
    return extension


def _require_pgvector(tx: Transaction) -> None:
    sql = "SELECT FROM pg_available_extensions WHERE name = 'vector'"
    if tx.connection.execute(sql).fetchone() is None:
        raise StoreError(
            "An embedder needs the pgvector extension, which this PostgreSQL server does not have. "
            "Install pgvector on the server, or open the store without an embedder."
        )


def _literal(vector: bytes) -> str:
    numbers = struct.unpack(f"<{len(vector) // 4}f", vector)
    return "[" + ",".join([f"{number:.9g}" for number in numbers]) + "]"
