"""Adding documents to the index, and taking them out. A block is consecutive additions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from citemem import limits
from citemem.index import postings
from citemem.index.document import document
from citemem.model.entry import Hit
from citemem.stores.postgres import encoding, rows, vectors
from citemem.stores.postgres.transaction import OWN, Row, Transaction, terms_version

_BLOCK = 4096
_BATCH_CHARS = 4 * limits.MESSAGE_BYTES
_Placed = postings.Placed[tuple[int, int]]
"""Its partition is the values of the columns `kind` and `place`."""


def in_batches(hits: Mapping[int, Hit]) -> Iterator[dict[int, Hit]]:
    """Batches that are each small enough for one statement."""
    batch: dict[int, Hit] = {}
    size = 0
    for key, hit in hits.items():
        batch[key], size = hit, size + len(hit.text)
        if size >= _BATCH_CHARS or len(batch) == _BLOCK:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def add(tx: Transaction, hits: Mapping[int, Hit]) -> None:
    for number, batch in enumerate(in_batches(hits)):
        if number:
            tx.flush()
        placed = [
            _placed(key, hit, ordinal // _BLOCK)
            for ordinal, (key, hit) in enumerate(batch.items(), tx.user.indexed)
        ]
        tx.user.indexed += len(batch)
        tx.insert(
            "documents",
            "key bigint, kind smallint, place bigint, block integer, at bigint, origin bigint,"
            " shape integer, speaker bytea, wording bigint",
            [
                (key, *partition, block, *doc[2:5], doc.speaker.encode(), doc.wording)
                for key, partition, block, doc in placed
            ],
        )
        _append_runs(
            tx,
            [
                (*partition, block, term.encode(), run)
                for (partition, block), runs in postings.runs(placed).items()
                for term, run in runs.items()
            ],
        )
        _add_to_tallies(tx, placed, 1)
        vectors.mark_unembedded(tx, {key: place for key, (_, place), _, _ in placed})


def remove(tx: Transaction, hits: Mapping[int, Hit]) -> None:
    """Takes out those that are in the index, given the hits that they were added with."""
    for batch in in_batches(hits):
        gone = tx.rows(
            f"DELETE FROM documents WHERE {OWN} AND key = ANY(%(keys)s::bigint[])"
            " RETURNING key, block",
            keys=encoding.array(batch),
        )
        placed = [_placed(key, batch[key], block) for key, block in gone]
        for ((kind, place), block), runs in postings.runs(placed).items():
            stored = tx.rows(
                f"DELETE FROM postings WHERE {OWN} AND term = ANY(%(terms)s::bytea[])"
                " AND kind = %(kind)s::smallint AND place = %(at)s::bigint"
                " AND block = %(block)s::integer RETURNING term, run",
                terms=encoding.byte_array(map(str.encode, runs)),
                kind=kind,
                at=place,
                block=block,
            )
            left = {term: postings.without(run, batch) for term, run in stored}
            _append_runs(tx, [(kind, place, block, term, run) for term, run in left.items() if run])
        _add_to_tallies(tx, placed, -1)
    if hits:
        tx.queue(f"DELETE FROM tallies WHERE {OWN} AND count <= 0")


def clear(tx: Transaction) -> None:
    for table in ("models", "documents", "postings", "tallies"):
        tx.queue(f"DELETE FROM {table} WHERE {OWN}")
    tx.user.terms, tx.user.indexed = terms_version(), 0


def rebuild(tx: Transaction) -> None:
    clear(tx)
    keys = tx.rows(
        f"SELECT key FROM messages WHERE {OWN} AND NOT hidden"
        f" UNION ALL SELECT key FROM entries WHERE {OWN} ORDER BY key"
    )
    for block in encoding.batches([key for (key,) in keys], _BLOCK):
        add(tx, rows.hits(tx, block))


def _placed(key: int, hit: Hit, block: int) -> _Placed:
    partition = encoding.kind(hit.kind), encoding.place(hit.project)
    return postings.Placed(key, partition, block, document(hit))


def _append_runs(tx: Transaction, runs: Sequence[Row]) -> None:
    tx.insert(
        "postings",
        "kind smallint, place bigint, block integer, term bytea, run bytea",
        runs,
        "ON CONFLICT(owner, term, kind, place, block)"
        " DO UPDATE SET run = postings.run || excluded.run",
    )


def _add_to_tallies(tx: Transaction, placed: list[_Placed], sign: int) -> None:
    # The table counts by project alone.
    by_project = [postings.Placed(key, place, block, doc) for key, (_, place), block, doc in placed]
    counts = postings.tallies(by_project)
    tx.insert(
        "tallies",
        "label bytea, place bigint, count bigint",
        [(label.encode(), place, sign * count) for (label, place), count in counts.items()],
        "ON CONFLICT(owner, label, place) DO UPDATE SET count = tallies.count + excluded.count",
    )
