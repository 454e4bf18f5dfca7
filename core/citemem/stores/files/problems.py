"""What is wrong with a user's files."""

import json
import os
import stat
from collections.abc import Iterator
from sqlite3 import Connection

from citemem.errors import StoreError
from citemem.formats.common import NOT_UTF8, Unreadable, lines, load
from citemem.model.problem import Problem
from citemem.stores.files.disk import json_files, layout, project_folders
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.sqlite.sync import describe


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
    if os.name == "nt":  # access lists decide there, and modes say nothing
        return
    checked = [paths.root, *map(paths.path, paths.lesson_files)]
    for folder, inner, files in os.walk(paths.root):
        inner[:] = [name for name in inner if name not in (".git", layout.USERS, layout.SPACES)]
        checked += [os.path.join(folder, name) for name in [*inner, *files]]
    for path in dict.fromkeys(map(os.path.normpath, checked)):
        if os.path.exists(path) and os.stat(path).st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield Problem(path, "other accounts have permission to use it; chmod -R go-rwx it")
