"""The PostgreSQL store's `Index`. `index_writer.py` writes what it reads."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from citemem.index.postings import unpack
from citemem.model.entry import Hit
from citemem.stores.postgres import encoding, rows
from citemem.stores.postgres.transaction import OWN, SEEN, Transaction, each
from citemem.stores.postgres.vectors import PostgresVectors

if TYPE_CHECKING:
    from citemem.index.keys import Traits

_OF_KINDS = f"kind = ANY(%(kinds)s::smallint[]) AND {SEEN}"
_LATEST = "ORDER BY at DESC, origin DESC, key DESC LIMIT %(limit)s::integer"
_TALLY = each("tallies", "wanted, sum(count)::bigint", "label", "bytea", SEEN)
_RUNS = each("postings", "wanted, string_agg(run, '')", "term", "bytea", _OF_KINDS)
_TRAITS = each("documents", "key, at, origin, shape, speaker, wording", "key", "bigint", SEEN)
_VOCABULARY = (
    "SELECT term FROM unnest(%(each)s::bytea[]) AS prefix, LATERAL (SELECT DISTINCT term"
    f" FROM postings WHERE {OWN} AND term >= prefix AND term < prefix || '\\xff'::bytea"
    f" AND {SEEN} ORDER BY term LIMIT %(limit)s::integer) AS found"
)
# Only this query names `block`, which keeps the planner from that index in all others.
_IN_PERIOD = (
    f"SELECT key FROM documents WHERE {OWN} AND block >= 0 AND at >= %(start)s::bigint"
    f" AND at < %(end)s::bigint AND {_OF_KINDS}"
)
_DURING = f"{_IN_PERIOD} {_LATEST}"
_ALL_DURING = (
    "SELECT CASE WHEN count(*) <= %(most)s::bigint THEN coalesce(array_agg(key), '{}') END"
    f" FROM ({_IN_PERIOD} LIMIT %(most)s::bigint + 1) AS found"
)


class Postings:
    """What one scope sees of the index, within one transaction."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def entries_version(self) -> str:
        return self._tx.user.generation

    def tally(self, labels: Collection[str]) -> dict[str, int]:
        found = self._tx.rows(_TALLY, each=_texts(labels))
        return {label.decode(): count for label, count in found if count}

    def postings(self, terms: Collection[str], kinds: Collection[str]) -> dict[str, Sequence[int]]:
        if not terms:
            return {}
        found = self._tx.rows(_RUNS, each=_texts(terms), kinds=encoding.kinds(kinds))
        return {term.decode(): sorted(unpack(run)) for term, run in found if run}

    def vocabulary(self, prefixes: Collection[str], limit: int) -> list[str]:
        found = self._tx.rows(_VOCABULARY, each=_texts(prefixes), limit=limit)
        return [term.decode() for (term,) in found]

    def traits(self, keys: Collection[int]) -> dict[int, Traits]:
        found = self._tx.rows(_TRAITS, each=encoding.array(keys))
        return {
            key: (at, origin, shape, who.decode(), wording)
            for key, at, origin, shape, who, wording in found
        }

    def latest(self, keys: Collection[int], limit: int) -> list[int]:
        sql = f"SELECT key FROM ({_TRAITS}) AS traits {_LATEST}"
        return [key for (key,) in self._tx.rows(sql, each=encoding.array(keys), limit=limit)]

    def during(self, start: int, end: int, kinds: Collection[str], limit: int) -> list[int]:
        found = self._tx.rows(
            _DURING, start=start, end=end, kinds=encoding.kinds(kinds), limit=limit
        )
        return [key for (key,) in found]

    def all_during(
        self, start: int, end: int, kinds: Collection[str], most: int
    ) -> list[int] | None:
        found = self._tx.rows(
            _ALL_DURING, start=start, end=end, kinds=encoding.kinds(kinds), most=most
        )
        return found[0][0] if found else []

    def vectors(self, model: str) -> PostgresVectors:
        return PostgresVectors(self._tx, model)

    def hits(self, keys: Collection[int]) -> dict[int, Hit]:
        return {
            key: hit
            for key, hit in rows.hits(self._tx, keys).items()
            if self._tx.scope.sees(hit.project) and not (hit.kind == "message" and hit.hidden)
        }

    def number(self, session: str) -> int | None:
        found = self._tx.rows(f"SELECT {rows.NUMBER}", session=encoding.hashed(session))
        return found[0][0] if found else None


def _texts(values: Iterable[str]) -> str:
    return encoding.byte_array(map(encoding.utf8, set(values)))
