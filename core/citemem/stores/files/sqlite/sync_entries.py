"""Bringing the index in line with a file of facts, lessons or one note.

A chunk is the text of one entry in its file: a line, a lesson or a whole note.
"""

import json
import os
from dataclasses import replace
from sqlite3 import Connection
from typing import Any, NamedTuple

from citemem.formats import lessons, notes
from citemem.formats.by_kind import FORMATS
from citemem.formats.common import Complain, Unreadable
from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.kinds import NOTE_TYPES
from citemem.stores.files.disk import layout
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.sqlite import rows
from citemem.stores.rows import entry_row

_NOT_OURS = (
    "it has no '<!-- dsh-memory: {…} -->' header, and citemem has not written to this folder;"
    " add the header, or move it to _user"
)


class _Row(NamedTuple):
    key: int
    position: int
    claimed: str
    """The id that the file gives, if any."""
    flaws: str
    id: str
    entry_key: str
    project: str | None


class Indexed(NamedTuple):
    problems: list[tuple[int, str]]
    changed: set[str]
    """The keys of the entries that came, went or changed."""
    last_lesson: int


def chunk_digest(chunk: str) -> str:
    return digest(chunk.strip(), size=12)


def delete_file(db: Connection, path: str) -> set[str]:
    old = dict(db.execute("SELECT key, entry_key FROM entries WHERE path = ?", [path]))
    rows.delete(db, "entries", old)
    return set(old.values())


def index_text(db: Connection, paths: Layout, source: Source, text: str, at: int | None) -> Indexed:
    """Indexes a whole file, parsing only what changed; or new chunks, from position `at`."""
    old, first = {}, at or 0
    if at is None:
        sql = f"SELECT chunk, {', '.join(_Row._fields)} FROM entries WHERE path = ?"
        old = {row[0]: _Row(*row[1:]) for row in db.execute(sql, [source.path])}
    above, chunks = FORMATS[source.holds].split(text)
    problems, new, moved, ids, seen = [], [], [], set(), set()
    next_line = above.count("\n") + 1
    for position, chunk in enumerate(chunks, first):
        line, next_line = next_line, next_line + chunk.count("\n")
        if (name := chunk_digest(chunk)) in seen:
            continue  # a record that is there twice, as a merge can leave it, is one entry
        row = old.get(name)
        if (
            row
            and (source.holds == "lesson" or row.project == source.project)
            and row.id not in ids
            and (row.claimed in ids) == (row.claimed not in ("", row.id))
        ):
            del old[name]
            claimed, id, flaws = row.claimed, row.id, json.loads(row.flaws) if row.flaws else []
            if row.position != position:
                moved.append((position, row.key))
        else:
            flaws = []
            try:
                entry = _parse(paths, source, chunk, flaws.append)
            except Unreadable as error:
                problems.append((line, str(error)))
                continue
            if entry is None:
                continue
            claimed = id = entry.id
            while not id or id in ids:
                id = digest(id, source.path, entry.heading, size=4)
            entry = entry if id == claimed else replace(entry, id=id)
            new.append(_row(db, entry, source.path, position, name, claimed, flaws))
        if claimed not in ("", id):
            problems.append((line, f"the id {claimed} is used twice, so this one is read as {id}"))
        problems += [(line, flaw) for flaw in flaws]
        ids.add(id)
        seen.add(name)
    rows.delete(db, "entries", [row.key for row in old.values()])
    db.executemany("UPDATE entries SET position = ? WHERE key = ?", moved)
    db.executemany(f"INSERT INTO entries VALUES ({', '.join('?' * 16)})", new)
    rows.queue(db, [row[0] for row in new])
    changed = {row.entry_key for row in old.values()} | {row[7] for row in new}
    numbered = source.holds == "lesson" and not _block(paths, source)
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


def _parse(paths: Layout, source: Source, chunk: str, complain: Complain) -> Entry | None:
    """Parses a chunk, and fills in what the file's path gives: the project, name and type."""
    folder, _, name = source.path.rpartition("/")
    ours = folder == layout.USER_NOTES or folder in paths.owners
    if source.holds == "note" and not ours and not notes.has_header(chunk):
        raise Unreadable(_NOT_OURS)
    entry: Entry | None = FORMATS[source.holds].parse(chunk, complain)
    if entry is None:
        return None
    update: dict[str, Any] = {"project": source.project or entry.project}
    if source.holds == "note":
        update["id"] = " ".join(entry.id.split()) or os.path.splitext(name)[0]
        if entry.type not in NOTE_TYPES:
            update["type"] = entry.type or ("project" if source.project else "user")
    elif entry.id.startswith("memory-"):
        update["id"] = _block(paths, source) + entry.id
    return replace(entry, **update)


def _block(paths: Layout, source: Source) -> str:
    """Each of the older plugin's blocks numbers its lessons from 1, so their ids get a prefix."""
    block = source.path.removesuffix("_memory.md")
    main = source.path == paths.lessons_file or block in (source.path, "global")
    return "" if main else block + ":"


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
