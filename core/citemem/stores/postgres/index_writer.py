"""Adding documents to the index, and taking them out.

A term has a packed run of postings for each kind, project and block of documents. A search so
reads few rows however many messages match, and a write rewrites only small ones.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from citemem import limits
from citemem.index.document import Document, document
from citemem.index.keys import CODE_BITS
from citemem.model.entry import Hit
from citemem.stores.postgres import encoding, rows, vectors
from citemem.stores.postgres.index_reader import pack, unpack
from citemem.stores.postgres.transaction import OWN, Row, Transaction, terms_version

_BLOCK = 4096
_BATCH_CHARS = 4 * limits.MESSAGE_BYTES
_Described = list[tuple[int, tuple[int, int, int], Document]]
"""Keys, each with its kind, place and block, and its document."""


def in_batches(hits: Mapping[int, Hit]) -> Iterator[dict[int, Hit]]:
    """Parts that are each small enough for one statement."""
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
        described = [
            (key, _group(hit, ordinal // _BLOCK), document(hit))
            for ordinal, (key, hit) in enumerate(batch.items(), tx.user.indexed)
        ]
        tx.user.indexed += len(batch)
        tx.insert(
            "documents",
            "key bigint, kind smallint, place bigint, block integer, at bigint, origin bigint,"
            " shape integer, speaker bytea",
            [(k, *group, d.at, d.origin, d.shape, d.speaker.encode()) for k, group, d in described],
        )
        _append(
            tx,
            [
                (*group, term.encode(), pack(run))
                for group, runs in _runs(described).items()
                for term, run in sorted(runs.items())
            ],
        )
        _count(tx, described, 1)
        vectors.expect(tx, {key: place for key, (_, place, _), _ in described})


def remove(tx: Transaction, hits: Mapping[int, Hit]) -> None:
    """Takes out those that are in the index, given the hits that they were added with."""
    for batch in in_batches(hits):
        gone = tx.rows(
            f"DELETE FROM documents WHERE {OWN} AND key = ANY(%(keys)s::bigint[])"
            " RETURNING key, block",
            keys=encoding.array(batch),
        )
        described = [(key, _group(batch[key], block), document(batch[key])) for key, block in gone]
        for (kind, place, block), runs in _runs(described).items():
            stored = tx.rows(
                f"DELETE FROM postings WHERE {OWN} AND term = ANY(%(terms)s::bytea[])"
                " AND kind = %(kind)s::smallint AND place = %(at)s::bigint"
                " AND block = %(block)s::integer RETURNING term, run",
                terms=encoding.byte_array(map(str.encode, runs)),
                kind=kind,
                at=place,
                block=block,
            )
            left = {t: [p for p in unpack(run) if p >> CODE_BITS not in batch] for t, run in stored}
            _append(tx, [(kind, place, block, t, pack(run)) for t, run in left.items() if run])
        _count(tx, described, -1)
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


def _group(hit: Hit, block: int) -> tuple[int, int, int]:
    return encoding.kind(hit.kind), encoding.place(hit.project), block


def _runs(described: _Described) -> dict[tuple[int, int, int], dict[str, list[int]]]:
    groups: dict[tuple[int, int, int], dict[str, list[int]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for key, group, doc in described:
        runs, shifted = groups[group], key << CODE_BITS
        for term, code in doc.terms.items():
            runs[term].append(shifted | code)
    return groups


def _append(tx: Transaction, runs: Sequence[Row]) -> None:
    tx.insert(
        "postings",
        "kind smallint, place bigint, block integer, term bytea, run bytea",
        runs,
        "ON CONFLICT(owner, term, kind, place, block)"
        " DO UPDATE SET run = postings.run || excluded.run",
    )


def _count(tx: Transaction, described: _Described, sign: int) -> None:
    counts = Counter((label, place) for _, (_, place, _), doc in described for label in doc.labels)
    tx.insert(
        "tallies",
        "label bytea, place bigint, count bigint",
        [(label.encode(), place, sign * count) for (label, place), count in counts.items()],
        "ON CONFLICT(owner, label, place) DO UPDATE SET count = tallies.count + excluded.count",
    )
