"""The file store's `Index`: packed, sorted postings in SQLite.

A term has one row for each project, kind and block of session numbers, so a search reads a few
blobs and a write rewrites only small ones.
"""

from __future__ import annotations

import json
from array import array
from bisect import insort
from collections import Counter, defaultdict
from operator import itemgetter
from typing import TYPE_CHECKING

from citemem.index.document import Document, document
from citemem.index.keys import CODE_BITS, SEQ_BITS
from citemem.model.entry import Hit
from citemem.model.kinds import KINDS
from citemem.stores.files.sqlite import partitions, vectors
from citemem.stores.files.sqlite.vectors import save_vectors

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Sequence
    from sqlite3 import Connection

    from citemem.index.keys import Traits
    from citemem.model.scope import Scope
    from citemem.protocols.index import Vectors

__all__ = ["SCHEMA", "Postings", "add", "remove", "save_vectors"]

# `postings` has rowids because SQLite reads whole rows to search a table that has none.
SCHEMA = f"""
CREATE TABLE postings(term TEXT, part INTEGER, block INTEGER, run BLOB, UNIQUE(term, part, block));
CREATE TABLE documents(
    key INTEGER PRIMARY KEY, part INTEGER, at INTEGER, origin INTEGER, shape INTEGER, speaker TEXT
);
CREATE INDEX documents_by_time ON documents(part, at, origin);
CREATE TABLE tallies(label TEXT, part INTEGER, count INTEGER, PRIMARY KEY(label, part))
    WITHOUT ROWID;
{vectors.SCHEMA}
"""
_BLOCK_BITS = SEQ_BITS + 10
_FEW = 50
"""So few postings are quicker to insert than to sort in."""
_EACH = "(SELECT value FROM json_each(?))"
_json = json.JSONEncoder(ensure_ascii=False).encode

_Described = list[tuple[int, int, Document]]
"""Keys, each with its part and its document."""


def add(db: Connection, docs: Sequence[tuple[int, Hit]]) -> None:
    described = _describe(docs)
    db.executemany(
        "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)",
        [(key, part, *doc[2:]) for key, part, doc in described],
    )
    _count(db, described, 1)
    for (part, block), runs in _runs(described).items():
        changed = []
        for row, term, old in _stored(db, part, block, runs):
            new = runs.pop(term)
            if memoryview(old).cast("q")[-1] < new[0]:
                changed.append((old + new.tobytes(), row))
            else:
                changed.append((array("q", sorted(array("q", old) + new)).tobytes(), row))
        db.executemany("UPDATE postings SET run = ? WHERE rowid = ?", changed)
        db.executemany(
            "INSERT INTO postings VALUES (?, ?, ?, ?)",
            [(term, part, block, runs[term].tobytes()) for term in sorted(runs)],
        )
    vectors.expect(db, [(key, part) for key, part, _ in described])


def remove(db: Connection, docs: Sequence[tuple[int, Hit]]) -> None:
    """Take out documents, given the hits that they were added with."""
    keys = _json([key for key, _ in docs])
    present = {
        key for (key,) in db.execute(f"SELECT key FROM documents WHERE key IN {_EACH}", [keys])
    }
    described = _describe([(key, hit) for key, hit in docs if key in present])
    db.execute(f"DELETE FROM documents WHERE key IN {_EACH}", [keys])
    _count(db, described, -1)
    db.execute("DELETE FROM tallies WHERE count <= 0")
    for (part, block), runs in _runs(described).items():
        for row, _, old in _stored(db, part, block, runs):
            left = array("q", [p for p in array("q", old) if p >> CODE_BITS not in present])
            if left:
                db.execute("UPDATE postings SET run = ? WHERE rowid = ?", (left.tobytes(), row))
            else:
                db.execute("DELETE FROM postings WHERE rowid = ?", [row])
    vectors.discard(db, present)


def _describe(docs: Sequence[tuple[int, Hit]]) -> _Described:
    ordered = sorted(docs, key=itemgetter(0))
    return [(key, partitions.part(hit.project, hit.kind), document(hit)) for key, hit in ordered]


def _count(db: Connection, described: _Described, sign: int) -> None:
    counts = Counter((label, part) for _, part, doc in described for label in doc.labels)
    db.executemany(
        "INSERT INTO tallies VALUES (?, ?, ?)"
        " ON CONFLICT(label, part) DO UPDATE SET count = count + excluded.count",
        [(label, part, sign * count) for (label, part), count in counts.items()],
    )


def _runs(described: _Described) -> dict[tuple[int, int], dict[str, array[int]]]:
    """The documents' postings by part and block, then by term."""
    blocks: dict[tuple[int, int], dict[str, array[int]]] = defaultdict(
        lambda: defaultdict(lambda: array("q"))
    )
    for key, part, doc in described:
        runs, shifted = blocks[part, key >> _BLOCK_BITS], key << CODE_BITS
        for term, code in doc.terms.items():
            runs[term].append(shifted | code)
    return blocks


def _stored(
    db: Connection, part: int, block: int, terms: Iterable[str]
) -> list[tuple[int, str, bytes]]:
    return db.execute(
        f"SELECT rowid, term, run FROM postings WHERE term IN {_EACH} AND part = ? AND block = ?",
        (_json(list(terms)), part, block),
    ).fetchall()


class Postings:
    """What one scope sees of the index, within one read."""

    def __init__(
        self,
        db: Connection,
        scope: Scope,
        load: Callable[[Collection[int]], dict[int, Hit]],
        number: Callable[[str], int | None],
    ) -> None:
        self._db, self._scope, self._load, self._number = db, scope, load, number

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        counts: dict[str, int] = {}
        for label, count in self._db.execute(
            "SELECT label, count FROM json_each(?) CROSS JOIN tallies ON label = value"
            f" WHERE +{self._seen()}",
            [_json(list(set(labels)))],
        ):
            counts[label] = counts.get(label, 0) + count
        return counts

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        found: dict[str, dict[int, list[bytes]]] = {}
        # The order of the unique index brings each part's blocks in ascending order.
        for term, part, run in self._db.execute(
            f"SELECT term, part, run FROM postings WHERE term IN {_EACH} AND {self._seen(kinds)}"
            " ORDER BY term, part, block",
            [_json(list(terms))],
        ):
            found.setdefault(term, {}).setdefault(part, []).append(run)
        return {term: _merged(by_part.values()) for term, by_part in found.items()}

    def vocabulary(self, prefixes: Collection[str], limit: int) -> list[str]:
        sql = (
            "SELECT DISTINCT term FROM postings WHERE term >= ?1 AND term < ?1 || char(1114111)"
            f" AND +{self._seen()} ORDER BY term LIMIT ?2"
        )
        return [term for start in prefixes for (term,) in self._db.execute(sql, (start, limit))]

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        rows = self._db.execute(
            "SELECT d.key, at, origin, shape, speaker FROM json_each(?) CROSS JOIN documents d"
            f" ON d.key = value WHERE +{self._seen()}",
            [str(list(keys))],
        )
        return {row[0]: row[1:] for row in rows}

    def latest(self, keys: Collection[int], limit: int) -> list[int]:
        rows = self._db.execute(
            "SELECT d.key FROM json_each(?) CROSS JOIN documents d ON d.key = value"
            " ORDER BY at DESC, origin DESC, d.key DESC LIMIT ?",
            (str(sorted(keys, reverse=True)), limit),
        )
        return [key for (key,) in rows]

    def during(self, start: int, end: int, kinds: Collection[str], limit: int) -> list[int]:
        rows = self._db.execute(
            f"SELECT key FROM documents WHERE {self._seen(kinds)} AND at >= ? AND at < ?"
            " ORDER BY at DESC, origin DESC, key DESC LIMIT ?",
            (start, end, limit),
        )
        return [key for (key,) in rows]

    def vectors(self, model: str) -> Vectors:
        return vectors.ModelVectors(self._db, self._scope, model)

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        return self._load(keys)

    def number(self, session: str) -> int | None:
        return self._number(session)

    def _seen(self, kinds: Collection[str] = KINDS) -> str:
        return partitions.condition(self._scope, kinds)


def _merged(by_part: Iterable[list[bytes]]) -> Sequence[int]:
    *others, longest = sorted(map(b"".join, by_part), key=len)
    if not others:
        return memoryview(longest).cast("q")
    merged, rest = array("q", longest), array("q", b"".join(others))
    if len(rest) > _FEW:
        return sorted(merged + rest)
    for posting in rest:
        insort(merged, posting)
    return merged
