"""The file store's `Index`, in SQLite. A block is a range of session numbers.

So that a turn does not rewrite a common term's long run, new postings first collect in a short
*tail* beside it.
"""

from __future__ import annotations

import json
import struct
from json.encoder import encode_basestring
from operator import itemgetter
from typing import TYPE_CHECKING

from citemem.index import postings
from citemem.index.document import document
from citemem.index.keys import SEQ_BITS
from citemem.index.postings import Placed
from citemem.model.entry import Hit
from citemem.model.kinds import KINDS
from citemem.stores.files.sqlite import partitions, vectors
from citemem.stores.files.sqlite.vectors import save_vectors

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
    from sqlite3 import Connection

    from citemem.index.keys import Traits
    from citemem.model.scope import Scope
    from citemem.protocols.index import Vectors

__all__ = ["SCHEMA", "Postings", "add", "remove", "save_vectors"]

# `postings` has rowids because SQLite reads whole rows to search a table that has none.
SCHEMA = f"""
CREATE TABLE postings(
    term TEXT, partition INTEGER, block INTEGER, is_tail INTEGER, run BLOB,
    UNIQUE(term, partition, block, is_tail)
);
CREATE TABLE documents(
    key INTEGER PRIMARY KEY, partition INTEGER, at INTEGER, origin INTEGER, speaker TEXT,
    numbers BLOB
);
CREATE INDEX documents_by_time ON documents(partition, at, origin);
CREATE TABLE tallies(label TEXT, partition INTEGER, count INTEGER, PRIMARY KEY(label, partition))
    WITHOUT ROWID;
{vectors.SCHEMA}
"""
_BLOCK_BITS = SEQ_BITS + 10
_SHORT_RUN_BYTES = 1024
_NUMBERS = struct.Struct("<3qIq")
"""A document's key, `at`, `origin`, `shape` and `wording`. A search reads many as one value."""
_EACH = "(SELECT value FROM json_each(?))"
_IN_BLOCK = f"term IN {_EACH} AND partition = ? AND block = ?"


def _json(texts: Iterable[str]) -> str:
    """A JSON array, in a third of the time that `json.dumps` takes."""
    return f"[{','.join(map(encode_basestring, texts))}]"


def add(db: Connection, hits: Sequence[tuple[int, Hit]]) -> None:
    placed = _placed(hits)
    db.executemany(
        "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)",
        [
            (key, partition, at, origin, speaker, _NUMBERS.pack(key, at, origin, shape, wording))
            for key, partition, _, (_, _, at, origin, shape, speaker, wording) in placed
        ],
    )
    _add_to_tallies(db, placed, 1)
    for (partition, block), runs in postings.runs(placed).items():
        _add_runs(db, partition, block, runs)
    vectors.mark_unembedded(db, [(each.key, each.partition) for each in placed])


def remove(db: Connection, hits: Sequence[tuple[int, Hit]]) -> None:
    """Takes out those that are in the index, given the hits that they were added with."""
    keys = str([key for key, _ in hits])
    present = {
        key for (key,) in db.execute(f"SELECT key FROM documents WHERE key IN {_EACH}", [keys])
    }
    placed = _placed([(key, hit) for key, hit in hits if key in present])
    db.execute(f"DELETE FROM documents WHERE key IN {_EACH}", [keys])
    _add_to_tallies(db, placed, -1)
    db.execute("DELETE FROM tallies WHERE count <= 0")
    for (partition, block), runs in postings.runs(placed).items():
        for row, stored in db.execute(
            f"SELECT rowid, run FROM postings WHERE {_IN_BLOCK}",
            (_json(runs), partition, block),
        ).fetchall():
            if left := postings.without(stored, present):
                db.execute("UPDATE postings SET run = ? WHERE rowid = ?", (left, row))
            else:
                db.execute("DELETE FROM postings WHERE rowid = ?", [row])
    vectors.discard(db, present)


def _placed(hits: Sequence[tuple[int, Hit]]) -> list[Placed[int]]:
    """In the order of the keys, which keeps every run ascending."""
    return [
        Placed(key, partitions.number(hit.project, hit.kind), key >> _BLOCK_BITS, document(hit))
        for key, hit in sorted(hits, key=itemgetter(0))
    ]


def _add_to_tallies(db: Connection, placed: list[Placed[int]], sign: int) -> None:
    db.executemany(
        "INSERT INTO tallies VALUES (?, ?, ?)"
        " ON CONFLICT(label, partition) DO UPDATE SET count = count + excluded.count",
        [(*counted, sign * count) for counted, count in postings.tallies(placed).items()],
    )


def _add_runs(db: Connection, partition: int, block: int, runs: dict[str, bytes]) -> None:
    # Each term's tail if it has one, else its run, whose postings are read only if they are few.
    last_rows = {
        term: rest
        for term, *rest in db.execute(
            f"SELECT term, rowid, CASE WHEN length(run) <= {_SHORT_RUN_BYTES} THEN run END"
            f" FROM postings WHERE {_IN_BLOCK} ORDER BY term, is_tail",
            (_json(runs), partition, block),
        )
    }
    inserted, updated = [], []
    for term, added in runs.items():
        if term not in last_rows:
            inserted.append((term, partition, block, False, added))
            continue
        row, short_run = last_rows[term]
        if len(short_run or b"") + len(added) > _SHORT_RUN_BYTES:
            whole = postings.merged([*_take_runs(db, term, partition, block), added])
            inserted.append((term, partition, block, False, postings.pack(whole)))
        elif short_run:
            updated.append((postings.extended(short_run, added), row))
        else:
            inserted.append((term, partition, block, True, added))
    db.executemany("UPDATE postings SET run = ? WHERE rowid = ?", updated)
    db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?, ?)", inserted)


def _take_runs(db: Connection, *group: str | int) -> list[bytes]:
    """Deletes the run and tail of a term, partition and block, and returns them."""
    rows = "FROM postings WHERE term = ? AND partition = ? AND block = ?"
    runs = [run for (run,) in db.execute(f"SELECT run {rows}", group)]
    db.execute(f"DELETE {rows}", group)
    return runs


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

    def entries_version(self) -> Hashable:
        # Another process's write may be in `generation` already, and not yet in the postings.
        sql = "SELECT generation, (SELECT count(*) FROM unposted) FROM meta"
        return tuple(self._db.execute(sql).fetchone())

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        counts: dict[str, int] = {}
        for label, count in self._db.execute(
            "SELECT label, count FROM json_each(?) CROSS JOIN tallies ON label = value"
            f" WHERE {self._in_scope()}",
            [_json(set(labels))],
        ):
            counts[label] = counts.get(label, 0) + count
        return counts

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        found: dict[str, list[bytes]] = {}
        for term, run in self._db.execute(
            "SELECT term, run FROM json_each(?) CROSS JOIN postings ON term = value"
            f" WHERE {self._in_scope(kinds)}",
            [_json(set(terms))],
        ):
            found.setdefault(term, []).append(run)
        return {term: postings.merged(runs) for term, runs in found.items()}

    def vocabulary(self, prefixes: Collection[str], limit: int) -> list[str]:
        rows = self._db.execute(
            "SELECT (SELECT group_concat(term, char(10)) FROM (SELECT DISTINCT term FROM postings"
            f" WHERE term >= value AND term < value || char(1114111) AND {self._in_scope()}"
            " ORDER BY term LIMIT ?)) FROM json_each(?)",
            (limit, _json(prefixes)),
        )
        return [term for (terms,) in rows if terms for term in terms.split("\n")]

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        # In hex, because `group_concat` joins text, which should hold no NUL.
        numbers, speakers = self._db.execute(
            "SELECT group_concat(hex(numbers), ''), group_concat(speaker || char(10), '')"
            f" FROM json_each(?) CROSS JOIN documents d ON d.key = value WHERE {self._in_scope()}",
            [str(list(keys))],
        ).fetchone()
        if numbers is None:
            return {}
        rows = zip(_NUMBERS.iter_unpack(bytes.fromhex(numbers)), speakers.splitlines(), strict=True)
        return {
            key: (at, origin, shape, speaker, wording)
            for (key, at, origin, shape, wording), speaker in rows
        }

    def latest(self, keys: Collection[int], limit: int) -> list[int]:
        rows = self._db.execute(
            "SELECT d.key FROM json_each(?) CROSS JOIN documents d ON d.key = value"
            " ORDER BY at DESC, origin DESC, d.key DESC LIMIT ?",
            (str(sorted(keys, reverse=True)), limit),
        )
        return [key for (key,) in rows]

    def during(self, start: int, end: int, kinds: Collection[str], limit: int) -> list[int]:
        rows = self._db.execute(
            f"SELECT key FROM documents WHERE {partitions.condition(self._scope, kinds)}"
            " AND at >= ? AND at < ? ORDER BY at DESC, origin DESC, key DESC LIMIT ?",
            (start, end, limit),
        )
        return [key for (key,) in rows]

    def all_during(
        self, start: int, end: int, kinds: Collection[str], most: int
    ) -> list[int] | None:
        in_scope = partitions.condition(self._scope, kinds)
        rows = f"FROM documents WHERE {in_scope} AND at >= ?1 AND at < ?2"
        sql = (
            f"SELECT CASE WHEN NOT EXISTS(SELECT 1 {rows} LIMIT 1 OFFSET ?3)"
            f" THEN (SELECT json_group_array(key) {rows}) END"
        )
        (keys,) = self._db.execute(sql, (start, end, most)).fetchone()
        return None if keys is None else json.loads(keys)

    def vectors(self, model: str) -> Vectors:
        return vectors.ModelVectors(self._db, self._scope, model)

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        return self._load(keys)

    def number(self, session: str) -> int | None:
        return self._number(session)

    def _in_scope(self, kinds: Collection[str] = KINDS) -> str:
        return partitions.check(self._scope.project, self._scope.every_project, tuple(kinds))
