"""The file store's part of erasure: the copies of a text that lie outside its own file."""

import os
from sqlite3 import Connection

from citemem.formats.common import Unreadable, load, quoted
from citemem.model.entry import Entry
from citemem.protocols.store import Changes
from citemem.stores.files.copies import holds_start
from citemem.stores.files.disk import atomic, json_files, layout, project_folders
from citemem.stores.files.disk.layout import Layout


def traces(paths: Layout, changes: Changes) -> None:
    """Clears unreadable lines of the logs, the older plugin's log, and what a killed write left."""
    ids = [quoted(id) for id in changes.erased_ids]

    def revision(line: str) -> str:
        try:
            Entry.from_json(line)
        except ValueError:
            return "" if holds_start(line, [*ids, *changes.erased_texts]) else line
        return line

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
    doomed += [layout.RENAMES, *paths.lesson_files, *(path for (path,) in entry_files)]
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
    for folder in (
        "",
        layout.STATE,
        layout.SHOWN,
        layout.USER_NOTES,
        layout.SESSIONS,
        *paths.folders,
    ):
        for name in atomic.listing(paths.path(folder)):
            if name.endswith(atomic.TEMPORARY):
                atomic.remove(os.path.join(paths.path(folder), name))
    for path in (layout.FACTS, *paths.lesson_files):
        atomic.remove(os.path.realpath(paths.path(path)) + atomic.TEMPORARY)
