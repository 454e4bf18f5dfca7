"""Finding the files that differ from the index, at a cost that does not grow with the sessions.

Every call compares each file of a small folder. For a large one, the index keeps the folder's own
stamp, which changes when a file is added, removed or replaced. That misses only an edit in place,
so once a second all of its notes are compared, or the next sample of its transcripts. Either is
also compared whenever a job has read from it.

Stamps that once matched the index still do while its sync token is the same. So the index is asked
only about a folder that has changed since the last call.
"""

import json
from collections.abc import Collection, Iterator
from sqlite3 import Connection
from time import monotonic, sleep
from typing import NamedTuple

from citemem.model.scope import Scope
from citemem.stores.files.disk import atomic, layout
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.sqlite.rows import EACH

LARGE_FOLDER = 200
"""A folder with more files than this is large."""
SAMPLE = 50
"""How many transcripts of a large folder are compared each second."""
_TOP_LEVEL = ""
"""Stands for the files at fixed paths. Its stamp is that of the layout: which folders there are."""


class FolderStamp(NamedTuple):
    """What the index should record for a folder, once it has that folder's files."""

    name: str
    stamp: int | None
    """None for a folder that is no longer large."""


Difference = Source | FolderStamp


def group_of(source: Source) -> str:
    """The folder with which a file is compared."""
    in_folder = source.holds in ("note", "message") or source.project is not None
    return source.path.rpartition("/")[0] if in_folder else _TOP_LEVEL


def record(db: Connection, folder: FolderStamp) -> None:
    if folder.stamp is None:
        db.execute("DELETE FROM folders WHERE name = ?", [folder.name])
    else:
        db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", folder)


class ChangeDetector:
    def __init__(self, paths: Layout) -> None:
        self._layout = paths
        self._compared_at: dict[str, float] = {}
        self._sampled_up_to: int | None = None
        self._compared_all_transcripts = self._skipped_notes = False
        self._token: int | None = None
        """The index's sync token. The next two hold for it."""
        self._recorded: dict[str, int] = {}
        """The index's folder stamps, when it was last asked."""
        self._matched: dict[str, dict[str, int]] = {}
        """By folder, its files' stamps when they last matched the index."""
        self._listings: dict[str, tuple[list[str], list[str]]] = {}
        """By folder, all the names in it, and those that the index should have."""

    def differences(
        self, db: Connection, scope: Scope, token: int, *, transcripts: bool, thorough: bool = False
    ) -> Iterator[Difference]:
        """In the order in which to index them. Asking only for the first is always cheap.

        The caller has refreshed the layout, and read the index's sync `token`.
        """
        self._compared_all_transcripts = self._skipped_notes = False
        paths = self._layout
        if thorough or token != self._token or paths.stamp != self._recorded.get(_TOP_LEVEL):
            self._token, self._matched, self._listings = token, {}, {}
            self._read_recorded(db)
            if thorough or paths.stamp != self._recorded.get(_TOP_LEVEL):
                paths.refresh(scope, force=True)
        layout_changed = paths.stamp != self._recorded.get(_TOP_LEVEL)
        if layout_changed or thorough:
            # Only the index still knows of a folder that is gone.
            gone = db.execute("SELECT DISTINCT folder FROM files WHERE project IS NOT NULL")
            project_folders = list(dict.fromkeys([*paths.folders, *(name for (name,) in gone)]))
        else:
            project_folders = paths.projects.seen_by(scope)
        yield from self._compare(db, _TOP_LEVEL)
        for name in (layout.USER_NOTES, *project_folders):
            yield from self._in_folder(db, name, thorough or layout_changed)
        if transcripts:
            yield from self._in_folder(db, layout.SESSIONS, thorough)
        # An index that holds nothing is not worth making.
        if layout_changed and db.execute("SELECT 1 FROM files").fetchone():
            yield FolderStamp(_TOP_LEVEL, paths.stamp)

    def stale_among(
        self, db: Connection, sessions: Collection[str], notes: Collection[str]
    ) -> list[Source]:
        """Of the sessions and notes that a job read, those that `differences` may have missed."""
        sources = (
            [] if self._compared_all_transcripts else list(map(layout.session_source, sessions))
        )
        if notes and self._skipped_notes:
            sql = f"SELECT path, project FROM entries WHERE entry_key IN {EACH}"
            found = db.execute(sql, [json.dumps(list(notes))])
            sources += [Source(path, "note", project) for path, project in found]
        return self._differing(db, sources) if sources else []

    def has_layout(self, db: Connection) -> bool:
        """Whether the index knows which folders and lesson files there now are."""
        self._layout.refresh()
        self._read_recorded(db)
        return self._recorded.get(_TOP_LEVEL) == self._layout.stamp

    def before_write(self, db: Connection, *, appends_messages: bool) -> list[FolderStamp]:
        """The large folders that match the index now, for `after_write`."""
        recorded = db.execute("SELECT name, stamp FROM folders WHERE name != ?", [_TOP_LEVEL])
        matching = [
            FolderStamp(name, stamp)
            for name, stamp in recorded
            if atomic.stamp(self._layout.path(name)) == stamp
        ]
        if appends_messages and any(name == layout.SESSIONS for name, _ in matching):
            # If we are killed before the index has the messages, this makes the next call look.
            atomic.touch(self._layout.path(layout.SESSIONS))
        return matching

    def after_write(self, db: Connection, matched: list[FolderStamp]) -> None:
        """Records the stamps that our own write gave to folders, so that nobody scans for it."""
        for name, stamp in matched:
            if atomic.stamp(path := self._layout.path(name)) not in (stamp, atomic.MISSING):
                record(db, FolderStamp(name, atomic.touch(path)))

    def _read_recorded(self, db: Connection) -> None:
        self._recorded = dict(db.execute("SELECT name, stamp FROM folders"))

    def _in_folder(self, db: Connection, name: str, thorough: bool) -> Iterator[Difference]:
        if name not in self._recorded:
            files = self._list(name)
            if len(files) <= LARGE_FOLDER:
                self._compared_all_transcripts = name == layout.SESSIONS
                yield from self._compare(db, name, files)
                return
        stamp = atomic.stamp(path := self._layout.path(name))
        if stamp != self._recorded.get(name):
            self._read_recorded(db)
        if stamp != self._recorded.get(name):
            yield FolderStamp(name, None)
            sleep(atomic.seconds_until_settled(path))
            stamp, files = atomic.stamp(path), self._list(name)
            yield from self._compare(db, name, files)
            if len(files) > LARGE_FOLDER:
                yield FolderStamp(name, stamp)
        elif thorough:
            yield from self._compare(db, name)
        elif monotonic() >= self._compared_at.get(name, float("-inf")) + 1:
            yield from self._sample(db) if name == layout.SESSIONS else self._compare(db, name)
        else:
            self._skipped_notes |= name != layout.SESSIONS
            if (project := self._project(name)) is not None:
                yield from self._differing(db, [Source(f"{name}/{layout.FACTS}", "fact", project)])
            return
        self._compared_at[name] = monotonic()

    def _compare(self, db: Connection, folder: str, files: list[str] | None = None) -> list[Source]:
        if folder == _TOP_LEVEL:
            fixed = [layout.FACTS, *self._layout.lesson_files, layout.TIES]
            present = {p: stamp for p in fixed if (stamp := atomic.stamp(self._layout.path(p)))}
        else:
            files = self._list(folder) if files is None else files
            present = atomic.stamps(self._layout.path(folder), files)
        if present == self._matched.get(folder):
            return []
        prefix = folder and folder + "/"
        # A file whose folder went to another project counts as changed.
        stamp_if_same_project = "CASE WHEN project IS ? THEN stamp END"
        sql = f"SELECT substr(path, ?), {stamp_if_same_project} FROM files WHERE folder = ?"
        indexed = dict(db.execute(sql, (len(prefix) + 1, self._project(folder), folder)))
        if present == indexed:
            self._matched[folder] = present
            return []
        gone = [Source(prefix + name, "gone") for name in indexed if name not in present]
        changed = (name for name in present if present[name] != indexed.get(name))
        return gone + [self._source(folder, prefix + name) for name in changed]

    def _sample(self, db: Connection) -> list[Source]:
        """Goes round all the transcripts, from a random one so that short processes do too."""
        if self._sampled_up_to is None:
            sql = "SELECT abs(random() % (SELECT max(rowid) FROM files))"
            self._sampled_up_to = db.execute(sql).fetchone()[0] or 0
        prefix = layout.SESSIONS + "/"
        sql = (
            f"SELECT substr(path, {len(prefix) + 1}), stamp, rowid FROM files"
            " WHERE folder = ? AND rowid > ? ORDER BY rowid LIMIT ?"
        )
        sample = db.execute(sql, (layout.SESSIONS, self._sampled_up_to, SAMPLE)).fetchall()
        if len(sample) < SAMPLE:
            sample += db.execute(sql, (layout.SESSIONS, 0, SAMPLE - len(sample)))
        indexed = {name: stamp for name, stamp, _ in sample}
        present = atomic.stamps(self._layout.path(layout.SESSIONS), indexed)
        if present != indexed:
            return [Source(prefix + n, "message") for n in indexed if present.get(n) != indexed[n]]
        self._sampled_up_to = sample[-1][2] if sample else 0
        return []

    def _differing(self, db: Connection, sources: list[Source]) -> list[Source]:
        sql = "SELECT f.path, stamp FROM json_each(?) CROSS JOIN files f ON f.path = value"
        indexed = dict(db.execute(sql, [json.dumps([source.path for source in sources])]))
        return [
            source
            for source in sources
            if atomic.stamp(self._layout.path(source.path))
            != indexed.get(source.path, atomic.MISSING)
        ]

    def _list(self, folder: str) -> list[str]:
        """The names of the files that the index should have."""
        names = atomic.listing(self._layout.path(folder))
        last_names, wanted = self._listings.get(folder, ([], []))
        if names != last_names:
            endings = (".jsonl",) if folder == layout.SESSIONS else (".md", ".MD")
            facts = layout.FACTS if self._project(folder) else None
            visible = (name for name in names if name[0] != "." and name.isprintable())
            wanted = [name for name in visible if name.endswith(endings) or name == facts]
            if len(wanted) <= LARGE_FOLDER:
                self._listings[folder] = names, wanted
        return wanted

    def _project(self, folder: str) -> str | None:
        user_wide = folder in (_TOP_LEVEL, layout.USER_NOTES, layout.SESSIONS)
        return None if user_wide else self._layout.projects.owner(folder)

    def _source(self, folder: str, path: str) -> Source:
        if folder == layout.SESSIONS:
            return Source(path, "message")
        if path == layout.TIES:
            return Source(path, "ties")
        if path.rpartition("/")[2] == layout.FACTS:
            return Source(path, "fact", self._project(folder))
        return Source(path, "lesson" if folder == _TOP_LEVEL else "note", self._project(folder))
