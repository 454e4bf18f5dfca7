"""The file store's part of erasure: the copies of a text that lie outside its own file."""

import json
import os
from sqlite3 import Connection

from citemem.errors import StoreError
from citemem.formats.common import Unreadable, load, quoted
from citemem.model.ids import entry_key
from citemem.protocols.store import Changes
from citemem.stores.files.disk import atomic, json_files, layout, project_folders
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.sqlite.sync import describe


def check(db: Connection, paths: Layout, changes: Changes) -> None:
    """Refuses to erase an entry whose text may lie in what could not be read."""
    if not changes.ties:
        return
    # An entry that only its ties know of was deleted by hand, or else has a line that is broken.
    broken = "0" if changes.erase_entries else "problems != '[]' AND folder != '_sessions'"
    sql = f"SELECT path, problems FROM files WHERE NOT readable OR {broken}"
    for path, problems in db.execute(sql):
        problem = describe(paths, path, json.loads(problems))[0]
        raise StoreError(f"Nothing was erased, since the text may also be in {problem}")


def traces(paths: Layout, changes: Changes) -> None:
    """Clears the history, the logs and what a killed write left behind."""
    ids = [quoted(entry.id) for entry in changes.erase_entries]
    gone = {(entry.key, entry.project) for entry in changes.erase_entries}

    def revision(line: str) -> str:
        if not any(id in line for id in ids):
            return line
        try:
            record = load(line)
        except Unreadable:
            return ""
        key = entry_key(str(record.get("kind")), str(record.get("id")), record.get("project"))
        return "" if (key, record.get("project")) in gone else line

    def own_pass(line: str) -> str:
        try:
            return line if load(line) else ""
        except Unreadable:
            return ""

    named = [*ids, *(quoted(session) for session in changes.erase_messages)]
    json_files.rewrite_lines(paths.path(layout.HISTORY), revision)
    json_files.rewrite_lines(paths.path(layout.PASSES), own_pass)
    for folder in (layout.USER_NOTES, *paths.folders):
        # The older plugin's log has no known fields, so a line goes if it names what is erased.
        json_files.rewrite_lines(
            paths.path(f"{folder}/{layout.PASSES}"),
            lambda line: "" if any(name in line for name in named) else line,
        )
    _leftovers(paths)


def user(db: Connection, paths: Layout) -> None:
    """Removes all of a user's files but the index, which the caller discards."""
    _leftovers(paths)
    entry_files = db.execute("SELECT DISTINCT path FROM entries").fetchall()
    doomed = [layout.SESSIONS, layout.HISTORY, layout.PASSES, layout.FACTS, layout.USER_NOTES]
    doomed += [*paths.lesson_files, *(path for (path,) in entry_files)]
    # A project's folder may also hold the owner's own files, so only memories go.
    doomed += [
        f"{folder}/{name}"
        for folder in paths.projects.owners.keys() & paths.folders
        for name in atomic.listing(paths.path(folder))
        if name.lower().endswith(".md")
    ]
    ours = layout.FACTS, layout.PASSES, project_folders.MARKER
    doomed += [f"{folder}/{name}" for folder in paths.folders for name in ours]
    state = atomic.listing(paths.path(layout.STATE))
    doomed += [f"{layout.STATE}/{name}" for name in state if name not in ("erased", "locks")]
    for path in doomed:
        atomic.remove(paths.path(path))
    for folder in paths.folders:
        if set(atomic.listing(paths.path(folder))) <= {project_folders.ATTRIBUTES}:
            atomic.remove(paths.path(folder))


def _leftovers(paths: Layout) -> None:
    for folder in ("", layout.USER_NOTES, layout.SESSIONS, *paths.folders):
        for name in atomic.listing(paths.path(folder)):
            if name.endswith(atomic.TEMPORARY):
                atomic.remove(os.path.join(paths.path(folder), name))
    for path in (layout.FACTS, *paths.lesson_files):
        atomic.remove(os.path.realpath(paths.path(path)) + atomic.TEMPORARY)
