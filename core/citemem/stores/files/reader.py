"""The file store's `Reader`. All but the history, the state and the log come from the index."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from sqlite3 import Connection
from typing import Any

from citemem import clock
from citemem.formats import common
from citemem.formats.common import quoted
from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Entry, Hit
from citemem.model.ids import digest, state_key
from citemem.model.json_object import Json
from citemem.model.link import Link
from citemem.model.message import Fingerprint, Message, Role, Session
from citemem.model.problem import Problem
from citemem.model.scope import Scope
from citemem.protocols.store import LASTING_TABLES, Table
from citemem.stores.files.disk import json_files, layout
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.sqlite import links, rows
from citemem.stores.files.sqlite.postings import Postings
from citemem.stores.files.sqlite.sync import describe, last_lesson
from citemem.stores.rows import SessionRow
from citemem.text.measure import canonical

_NEWEST = "updated DESC, position DESC, id DESC"


class FileReader:
    def __init__(
        self,
        db: Connection,
        paths: Layout,
        scope: Scope,
        sync_transcripts: Callable[[], None] = lambda: None,
    ) -> None:
        """A writer gives `sync_transcripts`, since it does not look for new ones unless it must."""
        self._db, self._layout, self.scope = db, paths, scope
        self._sync_transcripts = sync_transcripts
        self.sessions_read: set[str] = set()
        """Whose messages were asked for or returned. The store then checks their transcripts."""
        self.notes_read: set[str] = set()
        """The same for notes, by key."""
        self._numbers: dict[str, int] = {}
        self._last: dict[tuple[str, Role | None], Message | None] = {}
        self._generation: str | None = None
        """A job asks for each of these several times."""
        self._in_scope = "(project IS NULL OR project = ? OR ?)"
        self._scope_values = [scope.project, scope.every_project]

    @cached_property
    def now(self) -> datetime:
        return clock.now()

    @property
    def index(self) -> Postings:
        return Postings(self._db, self.scope, self._hits, self._number)

    def entry(self, id: str) -> Entry | None:
        order = "ORDER BY project IS ? DESC, project, kind, path LIMIT 1"
        found = self._entries(f"id = ? {order}", id, self.scope.project)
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
        page = -1 if limit is None else limit, offset
        # The plus makes SQLite read in the order of time, and stop at the limit.
        return self._entries(f"+{where} ORDER BY {_NEWEST} LIMIT ? OFFSET ?", *values, *page)

    def count(
        self,
        kinds: Collection[str],
        *,
        containing: str = "",
        confirmed: bool | None = None,
        keys: Collection[int] | None = None,
    ) -> int:
        where, values = _chosen(kinds, containing, confirmed, keys)
        return self._count(where, *values)

    def expired_keys(self, now: datetime) -> set[int]:
        sql = "SELECT key FROM entries WHERE expires < ?"
        return {key for (key,) in self._db.execute(sql, [clock.micros(now)])}

    def profile(self, kind: str, limit: int, now: datetime) -> tuple[list[Entry], int]:
        where = "kind = ? AND confirmed = 1 AND (+expires < ?) IS NOT TRUE"
        values = kind, clock.micros(now)
        first = self._entries(f"{where} ORDER BY weight DESC, {_NEWEST} LIMIT ?", *values, limit)
        return first, len(first) if len(first) < limit else self._count(where, *values)

    def generation(self, now: datetime | None = None) -> str:
        if now is not None and now != self.now:
            return self._generation_at(now)
        if self._generation is None:
            self._generation = self._generation_at(self.now)
        return self._generation

    def restated(self, text: str) -> list[Entry]:
        return self._entries("canonical = ? ORDER BY position", digest(canonical(text)))

    def current(self, revisions: Collection[Entry]) -> list[Entry]:
        identities = json.dumps([entry.identity for entry in revisions])
        return self._entries(f"identity IN {rows.EACH}", identities)

    def history(self, id: str | None = None) -> list[Entry]:
        hint = "" if id is None else quoted(id)
        lines = common.lines(json_files.text_of(self._layout.path(layout.HISTORY)))
        found = []
        # A write that was cut short and run again leaves its revision twice.
        for line in dict.fromkeys(line.strip() for line in reversed(lines) if hint in line):
            with suppress(ValueError):
                found.append(Entry.from_json(line))
        return [entry for entry in reversed(found) if id in (None, entry.id)]

    def sessions(self, limit: int | None = None) -> list[Session]:
        found = self._db.execute(
            "SELECT id, nullif(project, ''), messages, last_seq, started, ended"
            " FROM activity JOIN sessions USING (number)"
            " WHERE project IN ('', ?) OR ? ORDER BY ended DESC, id, project LIMIT ?",
            [*self._scope_values, -1 if limit is None else limit],
        )
        return [SessionRow._make(row).session() for row in found]

    def projects(self) -> list[str]:
        found = self._db.execute("SELECT project FROM entries UNION SELECT project FROM activity")
        return sorted(project for (project,) in found if project)

    def session_named(self, handle: str) -> str | None:
        row = self._db.execute("SELECT id FROM sessions WHERE handle = ?", [handle]).fetchone()
        return row[0] if row else None

    def messages(self, session: str, start: int = 1, end: int | None = None) -> list[Message]:
        span = rows.span(self._number(session) or 0, start, end)
        return list(rows.messages(self._db, "key BETWEEN ? AND ? ORDER BY key", span).values())

    def last(self, session: str, role: Role | None = None) -> Message | None:
        if (session, role) not in self._last:
            self._last[session, role] = self._read_last(session, role)
        return self._last[session, role]

    def messages_with_ids(self, session: str, ids: Collection[str]) -> list[Message]:
        if (number := self._number(session)) is None:
            return []
        where = f"key >> {SEQ_BITS} = ? AND given_id IN {rows.EACH}"
        found = rows.messages(self._db, where, (number, json.dumps(list(ids))))
        return [found[key] for key in sorted(found)]

    def every_message(self) -> Iterator[Message]:
        last = 0
        while page := rows.messages(self._db, "key > ? ORDER BY key LIMIT 1000", [last]):
            yield from page.values()
            last = max(page)

    def fingerprints(self, session: str) -> list[Fingerprint]:
        found = self._db.execute(
            f"SELECT key & {rows.SEQ_MASK}, content_hash, id_hash FROM messages"
            " WHERE key BETWEEN ? AND ? ORDER BY key",
            rows.span(self._number(session) or 0),
        )
        return list(map(Fingerprint._make, found))

    def highest_seq(self, session: str, project: str | None, last: int) -> int:
        sql = "SELECT max(seq) FROM linked WHERE session = ?"
        linked: int = self._db.execute(sql, [session]).fetchone()[0] or 0
        lost = self.state("counters", state_key(session)).values()
        cursors = self.state("cursors", state_key(session, project)).values()
        return max([last, linked, *(r.get("last", 0) for r in lost), *(r["done"] for r in cursors)])

    def unreadable(self, session: str) -> Problem | None:
        path = layout.session_source(session).path
        sql = "SELECT problems FROM files WHERE path = ? AND problems != '[]'"
        row = None if self._number(session) else self._db.execute(sql, [path]).fetchone()
        return describe(self._layout, path, json.loads(row[0]))[0] if row else None

    def links(self, keys: Collection[str] | None = None) -> dict[str, Link]:
        return {key: each.link for key, each in links.stored(self._db, keys).items()}

    def watches(self) -> bool:
        return links.watches(self._db)

    def watching(self, words: Collection[str] | None, limit: int) -> dict[str, Link]:
        return {key: each.link for key, each in links.watching(self._db, words, limit).items()}

    def whole_user(self) -> FileReader:
        whole = FileReader(self._db, self._layout, replace(self.scope, every_project=True))
        whole.sessions_read, whole.notes_read = self.sessions_read, self.notes_read
        if not self._db.in_transaction:  # a writer's index may lack transcripts and postings
            self._sync_transcripts()
            self._numbers, self._last, self._generation = {}, {}, None
            rows.post_all(self._db)
        return whole

    def state(self, table: Table, key: str | None = None) -> dict[str, Json]:
        if table == "renames":
            lines = json_files.read_lines(self._layout.path(layout.RENAMES))
            logged = {str(record.pop("key", "")): record for record in lines}
            return {each: record for each, record in logged.items() if key in (None, each)}
        found = json_files.read_table(self._layout.table_path(table), key)
        if table in LASTING_TABLES:  # format 1 keeps both in one folder
            found = {k: v for k, v in found.items() if (k == "entries") == (table == "tombstones")}
        if table == "counters" and key in (None, "lessons"):
            saved = found.get("lessons", {}).get("last", 0)
            if last := max(saved, last_lesson(self._db)):
                found["lessons"] = {"last": last}
        return found

    def shown(self, session: str) -> list[Json]:
        return self._layout.shown.read(self._layout.path(layout.shown_path(session)))

    def passes(self) -> list[Json]:
        return list(json_files.read_lines(self._layout.path(layout.PASSES)))

    def _number(self, session: str) -> int | None:
        self.sessions_read.add(session)
        number = self._numbers.get(session) or rows.session_number(self._db, session)
        if number:
            self._numbers[session] = number
        return number

    def _read_last(self, session: str, role: Role | None) -> Message | None:
        where, values = (
            ("1", [])
            if role is None
            else (f"role = ? AND {self._in_scope}", [role, *self._scope_values])
        )
        found = rows.messages(
            self._db,
            f"key BETWEEN ? AND ? AND {where} ORDER BY key DESC LIMIT 1",
            [*rows.span(self._number(session) or 0), *values],
        )
        return next(iter(found.values()), None)

    def _generation_at(self, now: datetime) -> str:
        last_expiry = "(SELECT coalesce(max(expires), '') FROM entries WHERE expires < ?)"
        sql = f"SELECT generation || {last_expiry} FROM meta"
        token: str = self._db.execute(sql, [clock.micros(now)]).fetchone()[0]
        return token

    def _hits(self, keys: Collection[int]) -> dict[int, Hit]:
        found = rows.hits(self._db, keys)
        self.sessions_read.update(hit.session for hit in found.values() if hit.kind == "message")
        self.notes_read.update(hit.key for hit in found.values() if hit.kind == "note")
        return {
            key: hit
            for key, hit in found.items()
            if self.scope.sees(hit.project) and not (hit.kind == "message" and hit.hidden)
        }

    def _entries(self, rest: str, *values: Any) -> list[Entry]:
        found = rows.entries(
            self._db, f"{self._in_scope} AND {rest}", [*self._scope_values, *values]
        )
        self.notes_read.update(entry.key for entry in found.values() if entry.kind == "note")
        return list(found.values())

    def _count(self, where: str, *values: Any) -> int:
        sql = f"SELECT count(*) FROM entries WHERE {self._in_scope} AND {where}"
        count: int = self._db.execute(sql, [*self._scope_values, *values]).fetchone()[0]
        return count


def _chosen(
    kinds: Collection[str], containing: str, confirmed: bool | None, keys: Collection[int] | None
) -> tuple[str, list[Any]]:
    """A condition on entries, and its values."""
    tests = {
        f"kind IN {rows.EACH}": json.dumps(list(kinds)),
        "instr(searchable, ?)": canonical(containing) or None,
        "confirmed = ?": confirmed,
        f"key IN {rows.EACH}": None if keys is None else str(list(keys)),
    }
    given = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(given), list(given.values())
