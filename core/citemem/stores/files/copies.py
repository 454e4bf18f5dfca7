"""Finding erased text where the store cannot remove it: in stray files and unreadable lines."""

import json
import os
from collections.abc import Collection, Iterator
from mmap import ACCESS_READ, mmap
from sqlite3 import Connection

from citemem.errors import StoreError
from citemem.formats import common, messages
from citemem.formats.by_kind import FORMATS
from citemem.protocols.store import Changes
from citemem.stores.files.disk import atomic, json_files, layout
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.disk.project_folders import ATTRIBUTES, MARKER, PASSES
from citemem.stores.files.sqlite.sync import describe

_TORN_CHARS = 16
"""A line that was cut short may hold only this much of a text."""
_NOT_SEARCHED = {".git", layout.INDEX, layout.STATE, layout.USERS, layout.SPACES}


def check(db: Connection, paths: Layout, changes: Changes) -> None:
    """Refuses an erasure, before it changes anything, if the text would survive it."""
    if changes.erased_ids:
        for path, problems in db.execute("SELECT path, problems FROM files WHERE NOT readable"):
            problem = describe(paths, path, json.loads(problems))[0]
            raise StoreError(f"Nothing was erased, since the text may also be in {problem}")
    if not changes.erased_texts or (changes.erase_user and paths.user is not None):
        return  # all of a named user's folder goes
    texts = {text.rstrip(".!?。！？ ") for text in changes.erased_texts} - {""}
    holders = [*_stray_files(db, paths, texts, changes.erase_user)]
    if not changes.erase_user:
        holders += [*_unreadable_parts(db, paths, texts, changes), *_twins(db, changes)]
    if holders:
        named = ", ".join(os.path.normpath(paths.path(path)) for path in dict.fromkeys(holders))
        raise StoreError(
            f"Nothing was erased, since the text is also in {named}. "
            "Delete it there, or move the file out of the store, and erase again."
        )


def holds_start(text: str, erased: Collection[str]) -> bool:
    starts = {each[:_TORN_CHARS] for each in erased}
    return any(start in text or common.quoted(start)[1:-1] in text for start in starts)


def _holds_until_torn(line: str, erased: Collection[str]) -> bool:
    """Whether a line has a text, or breaks off in it. One that only starts alike does not count."""
    line = line.rstrip().rstrip("\\\ufffd")  # it may break off in an escape or a character
    forms = {form for each in erased for form in (each, common.quoted(each)[1:-1])}
    return any(
        form in line or any(line.endswith(form[:end]) for end in range(_TORN_CHARS, len(form)))
        for form in forms
    )


def _stray_files(
    db: Connection, paths: Layout, texts: Collection[str], erases_user: bool
) -> Iterator[str]:
    """Backups, conflicted copies and whatever else lies in the user's folder."""
    # A Markdown file that holds no entry may be anything, and is not ours to remove.
    sql = "SELECT path FROM files WHERE readable AND (path NOT LIKE '%.md' OR problems = '[]')"
    ours = {path for (path,) in db.execute(sql + " UNION SELECT path FROM entries")}
    ours |= {
        layout.HISTORY,
        layout.PASSES,
        layout.RENAMES,
        layout.REMOVALS,
        layout.SETTINGS,
        layout.EDITOR_RULES,
        ".gitignore",
        ATTRIBUTES,
    }
    folders = (layout.USER_NOTES, *paths.folders)
    ours |= {f"{folder}/{name}" for folder in folders for name in (PASSES, MARKER, ATTRIBUTES)}
    skipped = _NOT_SEARCHED | ({layout.SESSIONS, layout.USER_NOTES} if erases_user else set())
    spellings: list[bytes] = []
    for folder, inner, names in os.walk(paths.root):
        inner[:] = sorted(name for name in inner if name not in skipped)
        for name in sorted(names):
            file = os.path.join(folder, name)
            path = os.path.relpath(file, paths.root).replace(os.sep, "/")
            if path in ours or name.endswith(atomic.TEMPORARY) or not os.path.isfile(file):
                continue
            spellings = spellings or [form for text in texts for form in _spellings(text)]
            if _holds(file, spellings):
                yield path


def _holds(file: str, spellings: Collection[bytes]) -> bool:
    if not os.path.getsize(file):
        return False
    with open(file, "rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as data:
        return any(data.find(form) >= 0 for form in spellings)


def _spellings(text: str) -> set[bytes]:
    forms = {text, common.quoted(text)[1:-1], json.dumps(text)[1:-1]}
    encodings = ("utf-8", "utf-16-le", "utf-16-be")
    return {form.encode(encoding, "replace") for form in forms for encoding in encodings}


def _unreadable_parts(
    db: Connection, paths: Layout, texts: Collection[str], changes: Changes
) -> Iterator[str]:
    from citemem.stores.files.sqlite.sync_entries import chunk_digest

    sessions = {layout.session_source(name).path: name for name in changes.erase_messages}
    sql = "SELECT path, problems FROM files WHERE readable AND problems != '[]' AND path != ?"
    for path, problems in db.execute(sql, [layout.TIES]).fetchall():
        text = json_files.text_of(paths.path(path))
        if path.endswith(".jsonl"):
            lines = common.lines(text)
            parts = {number: lines[number - 1] for number, _ in json.loads(problems) if number}
        else:
            parts = dict(enumerate(FORMATS["lesson"].split(text)[1]))
            parts = parts if path in paths.lesson_files else {}
        if session := sessions.get(path):  # torn copies of erased messages go with them
            erased = changes.erase_messages[session]
            if len(erased) >= message_count(db, session):
                continue
            parts = {n: line for n, line in parts.items() if messages.seq_of(line) not in erased}
        read = {
            chunk for (chunk,) in db.execute("SELECT chunk FROM entries WHERE path = ?", [path])
        }
        for number, part in parts.items():
            holds = _holds_until_torn if path.endswith(".jsonl") else holds_start
            if chunk_digest(part) not in read and holds(part, texts):
                yield f"{path}:{number}" if path.endswith(".jsonl") else path


def _twins(db: Connection, changes: Changes) -> Iterator[str]:
    """A second file with the same entry, as a sync service leaves of a note."""
    sql = "SELECT DISTINCT path FROM entries WHERE entry_key = ? AND project IS ? ORDER BY path"
    for entry in changes.remove:
        found = [path for (path,) in db.execute(sql, (entry.key, entry.project))]
        yield from sorted(found, key=len)[1:]


def message_count(db: Connection, session: str) -> int:
    sql = "SELECT sum(messages) FROM activity JOIN sessions USING (number) WHERE id = ?"
    return db.execute(sql, [session]).fetchone()[0] or 0
