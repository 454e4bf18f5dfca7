"""The PostgreSQL store's `Reader`."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Any

from citemem import clock
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.model.link import Link
from citemem.model.message import Fingerprint, Message, Role, Session
from citemem.protocols.store import Table
from citemem.stores.postgres import encoding, links, rows
from citemem.stores.postgres.index_reader import Postings
from citemem.stores.postgres.transaction import OWN, SEEN, Transaction, each, terms_version
from citemem.stores.rows import SessionRow
from citemem.text.measure import canonical

_ENTRIES = f"FROM entries WHERE {OWN} AND {SEEN}"
_EXPIRED = "expires < %(now)s::bigint"
_NEWEST = "updated DESC, position DESC"
_MESSAGES = f"SELECT {rows.MESSAGE} FROM messages WHERE {OWN} AND {rows.IN_SPAN}"
_FINGERPRINT = f"key & {encoding.SEQ_MASK}, said, sent"
"""`said` holds the content hash, and `sent` the id hash."""
_NO_LIMIT = 2**62


class OutdatedIndex(Exception):
    """The user's terms were made by another version. Make them again, and rerun the job."""


class PostgresReader:
    def __init__(self, tx: Transaction) -> None:
        self._tx, self.scope = tx, tx.scope
        self._last_expiry: dict[datetime, int | None] = {}

    @cached_property
    def now(self) -> datetime:
        return clock.now()

    @property
    def index(self) -> Postings:
        if self._tx.user.terms != terms_version():
            raise OutdatedIndex
        return Postings(self._tx)

    def entry(self, id: str) -> Entry | None:
        order = "place = %(place)s::bigint DESC, project NULLS FIRST, kind"
        found = self._entries(f"id = %(id)s::uuid ORDER BY {order}", id=encoding.hashed(id))
        return found[0] if found else None

    def entries(
        self,
        kinds: Collection[str],
        *,
        containing: str = "",
        confirmed: bool | None = None,
        keys: Collection[int] | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Entry]:
        where, values = _chosen(kinds, containing, confirmed, keys)
        return self._entries(
            f"{where} ORDER BY {_NEWEST} LIMIT %(limit)s::bigint OFFSET %(offset)s::bigint",
            **values,
            limit=str(_NO_LIMIT if limit is None else min(limit, _NO_LIMIT)),
            offset=str(min(offset, _NO_LIMIT)),
        )

    def count(
        self,
        kinds: Collection[str],
        *,
        containing: str = "",
        confirmed: bool | None = None,
        keys: Collection[int] | None = None,
    ) -> int:
        where, values = _chosen(kinds, containing, confirmed, keys)
        return self._count(where, **values)

    def expired_keys(self, now: datetime) -> set[int]:
        sql = f"SELECT key FROM entries WHERE {OWN} AND {_EXPIRED}"
        return {key for (key,) in self._tx.rows(sql, now=str(clock.micros(now)))}

    def profile(self, kind: str, limit: int, now: datetime) -> tuple[list[Entry], int]:
        where = f"confirmed AND kind = %(kind)s::smallint AND ({_EXPIRED}) IS NOT TRUE"
        values = {"kind": encoding.kind(kind), "now": str(clock.micros(now))}
        first = self._entries(
            f"{where} ORDER BY weight DESC, {_NEWEST} LIMIT %(limit)s::bigint",
            limit=str(min(limit, _NO_LIMIT)),
            **values,
        )
        return first, len(first) if len(first) < limit else self._count(where, **values)

    def generation(self, now: datetime | None = None) -> str:
        time = now or self.now
        if time not in self._last_expiry:  # a step asks several times, and each is a round trip
            sql = f"SELECT max(expires) FROM entries WHERE {OWN} AND {_EXPIRED}"
            found = self._tx.rows(sql, now=str(clock.micros(time)))
            self._last_expiry[time] = found[0][0] if found else None
        return f"{self._tx.user.generation}{self._last_expiry[time] or ''}"

    def restated(self, text: str) -> list[Entry]:
        hashed = encoding.hashed(canonical(text))
        return self._entries("canonical = %(text)s::uuid ORDER BY position", text=hashed)

    def current(self, revisions: Collection[Entry]) -> list[Entry]:
        if not (identities := {entry.identity for entry in revisions}):
            return []
        found = self._entries(  # one whose key has changed has its identity written down
            "(entry_key = ANY(%(keys)s::text[]) OR encode(json, 'escape') ~ %(identities)s)",
            keys=encoding.array({entry.key for entry in revisions}),
            identities="|".join(identities),
        )
        return [entry for entry in found if entry.identity in identities]

    def history(self, id: str | None = None) -> list[Entry]:
        which = "true" if id is None else "id = %(id)s::uuid"
        sql = f"SELECT position, json FROM history WHERE {OWN} AND {which} ORDER BY position"
        return list(rows.entries(self._tx.rows(sql, id=encoding.hashed(id))).values())

    def sessions(self, limit: int | None = None) -> list[Session]:
        found = self._tx.rows(
            "SELECT name, project, messages, last_seq, started, ended FROM sessions"
            f" WHERE {OWN} AND {SEEN} ORDER BY ended DESC, name, project NULLS FIRST"
            " LIMIT %(limit)s::bigint",
            limit=str(_NO_LIMIT if limit is None else min(limit, _NO_LIMIT)),
        )
        return [
            SessionRow(name.decode(), project and project.decode(), *numbers).session()
            for name, project, *numbers in found
        ]

    def projects(self) -> list[str]:
        where = f"WHERE {OWN} AND project IS NOT NULL"
        sql = f"SELECT project FROM entries {where} UNION SELECT project FROM sessions {where}"
        return sorted(name.decode() for (name,) in self._tx.rows(sql))

    def session_named(self, handle: str) -> str | None:
        sql = f"SELECT name FROM sessions WHERE {OWN} AND handle = %(handle)s"
        found = self._tx.rows(sql, handle=encoding.utf8(handle))
        return found[0][0].decode() if found else None

    def messages(self, session: str, start: int = 1, end: int | None = None) -> list[Message]:
        found = self._tx.rows(f"{_MESSAGES} ORDER BY key", **rows.span(session, start, end))
        return list(rows.messages(found).values())

    def last(self, session: str, role: Role | None = None) -> Message | None:
        which = "true" if role is None else f"role = %(role)s AND {SEEN}"
        sql = f"{_MESSAGES} AND {which} ORDER BY key DESC LIMIT 1"
        found = self._tx.rows(sql, role=role, **rows.span(session))
        return next(iter(rows.messages(found).values()), None)

    def messages_with_ids(self, session: str, ids: Collection[str]) -> list[Message]:
        within = f"given_id IS NOT NULL AND {rows.IN_SPAN}"
        sql = each("messages", rows.MESSAGE, "sha256(given_id)", "bytea", within) + " ORDER BY key"
        hashes = encoding.byte_array(sha256(encoding.utf8(id)).digest() for id in ids)
        return list(rows.messages(self._tx.rows(sql, each=hashes, **rows.span(session))).values())

    def every_message(self) -> Iterator[Message]:
        sql = f"SELECT {rows.MESSAGE} FROM messages WHERE {OWN} AND key > %(last)s::bigint"
        last = 0
        while page := self._tx.rows(sql + " ORDER BY key LIMIT 1000", last=str(last)):
            yield from rows.messages(page).values()
            last = page[-1][0]

    def fingerprints(self, session: str) -> list[Fingerprint]:
        sql = f"SELECT {_FINGERPRINT} FROM messages WHERE {OWN} AND {rows.IN_SPAN} ORDER BY key"
        return list(map(Fingerprint._make, self._tx.rows(sql, **rows.span(session))))

    def highest_seq(self, session: str, project: str | None, last: int) -> int:
        if last:  # a database loses no message, but an import may bring a link without its session
            return last
        sql = f"SELECT max(seq) FROM linked WHERE {OWN} AND session = %(session)s::uuid"
        found = self._tx.rows(sql, session=encoding.hashed(session))
        return next((seq or 0 for (seq,) in found), 0)

    def unreadable(self, session: str) -> None:
        return None

    def links(self, keys: Collection[str] | None = None) -> dict[str, Link]:
        return {key: found.link for key, found in links.stored(self._tx, keys).items()}

    def watches(self) -> bool:
        return bool(self._tx.rows(f"SELECT true FROM watched WHERE {OWN} LIMIT 1"))

    def watching(self, words: Collection[str] | None, limit: int) -> dict[str, Link]:
        return {key: found.link for key, found in links.watching(self._tx, words, limit).items()}

    def whole_user(self) -> PostgresReader:
        return PostgresReader(self._tx.for_every_project())

    def state(self, table: Table, key: str | None = None) -> dict[str, Json]:
        which = "true" if key is None else "key = %(key)s"
        sql = f"SELECT key, json FROM state WHERE {OWN} AND shelf = %(shelf)s AND {which}"
        return {key: json.loads(text) for key, text in self._tx.rows(sql, shelf=table, key=key)}

    def shown(self, session: str) -> list[Json]:
        sql = f"SELECT json FROM shown WHERE {OWN} AND session = %(id)s::uuid ORDER BY position"
        return [json.loads(text) for (text,) in self._tx.rows(sql, id=encoding.hashed(session))]

    def passes(self) -> list[Json]:
        found = self._tx.rows(f"SELECT json FROM passes WHERE {OWN} ORDER BY position")
        return [json.loads(text) for (text,) in found]

    def _entries(self, rest: str, **values: Any) -> list[Entry]:
        found = self._tx.rows(f"SELECT key, json {_ENTRIES} AND {rest}", **values)
        return list(rows.entries(found).values())

    def _count(self, where: str, **values: Any) -> int:
        found = self._tx.rows(f"SELECT count(*) {_ENTRIES} AND {where}", **values)
        return found[0][0] if found else 0


def _chosen(
    kinds: Collection[str], containing: str, confirmed: bool | None, keys: Collection[int] | None
) -> tuple[str, dict[str, Any]]:
    """A condition on entries, and its values."""
    tests = ["kind = ANY(%(kinds)s::smallint[])"]
    if containing:
        tests.append("position(%(part)s::bytea IN searchable) > 0")
    if confirmed is not None:
        tests.append("confirmed" if confirmed else "NOT confirmed")
    if keys is not None:
        tests.append("key IN (SELECT unnest(%(keys)s::bigint[]))")
    part, listed = encoding.utf8(canonical(containing)), encoding.array(keys or ())
    return " AND ".join(tests), {"kinds": encoding.kinds(kinds), "part": part, "keys": listed}
