"""What is wrong with a user's files."""

import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from citemem.errors import StoreError
from citemem.formats.common import NOT_UTF8, Unreadable, lines, load
from citemem.model.problem import Problem
from citemem.stores.files.disk import json_files, layout, project_folders
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.sqlite.sync import describe

_OPEN_TO_OTHERS = "other accounts have permission to use it; chmod -R go-rwx it"


def problems(db: Connection, paths: Layout) -> list[Problem]:
    found = []
    for path, listed in db.execute("SELECT path, problems FROM files WHERE problems != '[]'"):
        found += describe(paths, path, json.loads(listed))
    for id, first, second in db.execute(
        "SELECT id, min(path), max(path) FROM entries GROUP BY entry_key HAVING count(*) > 1"
    ):
        found += describe(paths, second, [(0, f"the id {id} is also used in {first}")])
    for name in (layout.HISTORY, layout.PASSES, layout.RENAMES):
        found += describe(paths, name, list(_unreadable_lines(paths.path(name))))
    for folder, owner in paths.projects.owners.items():
        if owner == folder + project_folders.UNKNOWN_OWNER:
            what = 'it must be like {"project":"NAME"}; until then no project sees the folder'
            found += describe(paths, f"{folder}/{project_folders.MARKER}", [(0, what)])
    return sorted(found) + list(_loose_permissions(paths))


def _unreadable_lines(path: str) -> Iterator[tuple[int, str]]:
    try:
        text = json_files.text_of(path)
    except StoreError:
        yield 0, NOT_UTF8
        return
    for number, line in enumerate(lines(text), 1):
        try:
            load(line.strip() or "{}")
        except Unreadable as error:
            yield number, str(error)


def _loose_permissions(paths: Layout) -> Iterator[Problem]:
    """A folder with a loose mode stands for all that is in it, since one command mends them.

    git checks out every entry with such a mode, so it is minor until it reaches the messages.
    """
    if os.name == "nt":  # access lists decide there, and modes say nothing
        return
    checked = [paths.root, *map(paths.path, paths.lesson_files)]
    for folder, inner, files in os.walk(paths.root):
        inner[:] = [name for name in inner if name not in (".git", layout.USERS, layout.SPACES)]
        checked += [os.path.join(folder, name) for name in [*inner, *files]]
    loose = dict.fromkeys(filter(_is_open, map(Path, map(os.path.normpath, checked))))
    with_messages = [path for path in loose if {layout.SESSIONS, layout.INDEX} & {*path.parts}]
    for top in loose:
        if loose.keys().isdisjoint(top.parents):
            minor = not any(path.is_relative_to(top) for path in with_messages)
            yield Problem(str(top), _OPEN_TO_OTHERS, minor)


def _is_open(path: Path) -> bool:
    return path.exists() and bool(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))
