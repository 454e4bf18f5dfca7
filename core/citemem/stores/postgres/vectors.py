"""The PostgreSQL store's `Vectors`. They are searched by the process, so need no extension."""

import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence

from citemem.index.vectors import BATCH, MODELS_KEPT, Embedded, ModelState, StoredVectors
from citemem.model.kinds import KINDS
from citemem.stores.postgres import encoding
from citemem.stores.postgres.transaction import OWN, SEEN, Row, Transaction, each

_MODEL = "model = %(model)s::uuid"
_STATE = f"SELECT token::text, last_row FROM models WHERE {OWN} AND {_MODEL}"
_SKETCHES = (
    f"SELECT kind, place, key, sketch, row FROM vectors WHERE {OWN} AND {_MODEL}"
    f" AND row > %(row)s::bigint ORDER BY row LIMIT {BATCH}"
)
# Without the model, which keeps the planner from reading all of its rows through the other index.
_NUMBERS = (
    f"SELECT key, numbers FROM ({each('vectors', 'key, numbers, model', 'key', 'bigint', SEEN)})"
    f" AS of_any_model WHERE {_MODEL}"
)
_SAVED_AT_ONCE = 1000

_Partition = tuple[int, int]
"""The values of the columns `kind` and `place`."""


class PostgresVectors(StoredVectors[_Partition]):
    def __init__(self, tx: Transaction, model: str) -> None:
        self._tx, self._model_id = tx, encoding.hashed(model)
        state = self._query(_STATE)
        super().__init__(ModelState(*state[0]) if state else None)

    def missing(self, limit: int) -> list[int]:
        source = f"unembedded WHERE {_MODEL} AND" if self.model else "documents WHERE"
        sql = f"SELECT key FROM {source} {OWN} AND {SEEN} ORDER BY key LIMIT %(limit)s::integer"
        return [key for (key,) in self._query(sql, limit=str(limit))]

    def sees(self, partition: _Partition, kinds: Collection[str]) -> bool:
        (kind, place), scope = partition, self._tx.scope
        in_scope = scope.every_project or place in (0, encoding.place(scope.project))
        return in_scope and KINDS[kind] in kinds

    def sketches_after(self, row: int) -> Iterator[list[tuple[_Partition, int, bytes]]]:
        while batch := self._query(_SKETCHES, row=str(row)):
            yield [((kind, place), key, sketch) for kind, place, key, sketch, _ in batch]
            if len(batch) < BATCH:
                return
            row = batch[-1][-1]

    def numbers(self, keys: Sequence[int]) -> list[Row]:
        return self._query(_NUMBERS, each=encoding.array(keys))

    def _query(self, sql: str, **values: str) -> list[Row]:
        return self._tx.rows(sql, model=self._model_id, **values)


def mark_unembedded(tx: Transaction, places: Mapping[int, int]) -> None:
    """Notes that the documents with these keys have no vectors yet."""
    tx.queue(
        "INSERT INTO unembedded SELECT owner, key, model, place FROM models,"
        f" unnest(%(keys)s::bigint[], %(places)s::bigint[]) AS new(key, place) WHERE {OWN}",
        keys=encoding.array(places),
        places=encoding.array(places.values()),
    )


def save(tx: Transaction, name: str, made: Mapping[int, Embedded]) -> None:
    """Keeps vectors by key, except those whose document has gone meanwhile."""
    model = encoding.hashed(name)
    if not tx.rows(_STATE, model=model):
        _register(tx, model)
    for keys in encoding.batches(list(made), _SAVED_AT_ONCE):
        tx.queue(
            "INSERT INTO vectors(owner, key, model, row, place, kind, sketch, numbers)"
            " SELECT owner, new.key, %(model)s::uuid, row, place, kind, sketch, numbers"
            " FROM unnest("
            "%(keys)s::bigint[], %(rows)s::bigint[], %(sketches)s::bytea[], %(numbers)s::bytea[]"
            ") AS new(key, row, sketch, numbers),"
            f" LATERAL (SELECT * FROM documents WHERE {OWN} AND key = new.key OFFSET 0) AS document"
            " ON CONFLICT DO NOTHING",
            model=model,
            keys=encoding.array(keys),
            rows=encoding.array(tx.user.next_number() for _ in keys),
            sketches=encoding.byte_array(made[key].sketch for key in keys),
            numbers=encoding.byte_array(made[key].numbers for key in keys),
        )
        tx.queue(
            f"DELETE FROM unembedded WHERE {OWN} AND {_MODEL} AND key = ANY(%(keys)s::bigint[])",
            model=model,
            keys=encoding.array(keys),
        )
    tx.queue(
        f"UPDATE models SET last_row = %(row)s::bigint WHERE {OWN} AND {_MODEL}",
        model=model,
        row=str(tx.user.numbers),
    )


def _register(tx: Transaction, model: str) -> None:
    row = model, tx.user.next_number(), uuid.uuid4().hex
    tx.insert("models", "model uuid, position bigint, token uuid", [row])
    tx.queue(
        f"DELETE FROM models WHERE {OWN} AND model IN"
        f" (SELECT model FROM models WHERE {OWN} ORDER BY position DESC OFFSET {MODELS_KEPT})"
    )
    tx.queue(
        "INSERT INTO unembedded SELECT owner, key, %(model)s::uuid, place FROM documents"
        f" WHERE {OWN}",
        model=model,
    )
