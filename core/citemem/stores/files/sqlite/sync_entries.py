"""Bringing the index in line with a file of facts, lessons or one note.

A chunk is the text of one entry in its file: a line, a lesson or a whole note.
"""

import json
from hashlib import blake2b
from sqlite3 import Connection
from typing import Any, NamedTuple

from citemem.formats import lessons
from citemem.formats.by_kind import FORMATS
from citemem.formats.common import Unreadable
from citemem.formats.revisions import Outdated
from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.entry_file import EntryFile
from citemem.stores.files.sqlite import rows
from citemem.stores.rows import entry_row

_COLUMNS = "key, position, claimed, flaws, id, entry_key, project, json_extract(json, '$.uid')"


class _Row(NamedTuple):
    key: int
    position: int
    claimed: str
    """As in `entry_file.Read`."""
    flaws: str
    id: str
    entry_key: str
    project: str | None
    uid: str | None


class Indexed(NamedTuple):
    problems: list[tuple[int, str]]
    changed: set[str]
    """The keys of the entries that came, went or changed."""
    last_lesson: int


def chunk_digest(chunk: str) -> str:
    """Every chunk of a file is hashed at each rewrite, so this spares the work of `ids.digest`."""
    return blake2b(chunk.strip().encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()


def delete_file(db: Connection, path: str) -> set[str]:
    old = dict(db.execute("SELECT key, entry_key FROM entries WHERE path = ?", [path]))
    rows.delete(db, "entries", old)
    return set(old.values())


def index_text(db: Connection, paths: Layout, source: Source, text: str, at: int | None) -> Indexed:
    """Indexes a whole file, parsing only what changed; or new chunks, from position `at`."""
    old: dict[str, _Row] = {}
    if at is None:
        found = db.execute(f"SELECT chunk, {_COLUMNS} FROM entries WHERE path = ?", [source.path])
        old = {row[0]: _Row(*row[1:]) for row in found}
    keys_by_id = {row.id: row.key for row in old.values()}
    file = EntryFile(paths, source, lambda id: _entry(db, keys_by_id.get(id)))
    above, chunks = FORMATS[source.holds].split(text)
    problems, new, moved, seen = [], [], [], set()
    next_line = above.count("\n") + 1
    for position, chunk in enumerate(chunks, at or 0):
        line, next_line = next_line, next_line + chunk.count("\n")
        # A record that is there twice, as a merge can leave it, is one entry.
        if isinstance(chunk, Outdated) or (name := chunk_digest(chunk)) in seen:
            continue
        row = old.get(name)
        if (
            row
            and (source.holds == "lesson" or row.project == source.project)
            and row.claimed in ("", row.id)
            and file.reserve(row.id, row.uid)
        ):
            del old[name]
            flaws = json.loads(row.flaws) if row.flaws else []
            if row.position != position:
                moved.append((position, row.key))
        else:
            flaws = []
            try:
                read = file.read(chunk, name, flaws.append)
            except Unreadable as error:
                problems.append((line, str(error)))
                continue
            if read is None:
                continue
            new.append(_row(db, read.entry, source.path, position, name, read.claimed, flaws))
        problems += [(line, flaw) for flaw in flaws]
        seen.add(name)
    file.dates.save(seen if at is None else None)
    rows.delete(db, "entries", [row.key for row in old.values()])
    db.executemany("UPDATE entries SET position = ? WHERE key = ?", moved)
    db.executemany(f"INSERT INTO entries VALUES ({', '.join('?' * 18)})", new)
    rows.queue(db, [row[0] for row in new])
    changed = {row.entry_key for row in old.values()} | {row[7] for row in new}
    numbered = source.holds == "lesson" and not file.id_prefix
    if moved:  # the order of the profile may have changed
        changed.add("")
    return Indexed(problems, changed, lessons.last_number(text) if numbered else 0)


def delete_chunk(db: Connection, path: str, chunk: str) -> tuple[int, str]:
    """Deletes the row of a chunk that we rewrote. Returns its position and its entry's key."""
    sql = "SELECT key, position, entry_key FROM entries WHERE path = ? AND chunk = ?"
    key, position, entry_key = db.execute(sql, (path, chunk)).fetchone()
    rows.delete(db, "entries", [key])
    return position, entry_key


def next_position(db: Connection, path: str) -> int:
    sql = "SELECT coalesce(max(position) + 1, 0) FROM entries WHERE path = ?"
    position: int = db.execute(sql, [path]).fetchone()[0]
    return position


def _entry(db: Connection, key: int | None) -> Entry | None:
    return None if key is None else rows.entries(db, "key = ?", [key]).get(key)


def _row(
    db: Connection,
    entry: Entry,
    path: str,
    position: int,
    chunk: str,
    claimed: str,
    flaws: list[str],
) -> tuple[Any, ...]:
    row = entry_row(entry)
    return (
        *(rows.next_number(db) << SEQ_BITS, path, position, chunk, claimed),
        json.dumps(flaws) if flaws else "",
        *row._replace(canonical=row.canonical and digest(row.canonical)),
    )
