"""Finding the files that changed since the index saw them, in few system calls."""

import sqlite3
import time
from dataclasses import dataclass

from citemem.model.scope import Scope
from citemem.stores.files.disk import atomic, layout
from citemem.stores.files.disk.layout import Layout, Source

LARGE_FOLDER = 200
"""Files in a larger folder are checked when the folder changes, and otherwise once a second."""
_TOP_LEVEL = ""
"""The group of the files that are not in a folder of their kind."""


@dataclass
class _Seen:
    stamps: dict[str, int]
    folder: int
    at: float


def group_of(source: Source) -> str:
    in_folder = source.holds in ("note", "message") or source.project is not None
    return source.path.rpartition("/")[0] if in_folder else _TOP_LEVEL


class ChangeDetector:
    def __init__(self, paths: Layout) -> None:
        self._layout = paths
        self._seen: dict[str, _Seen] = {}
        self._stale_groups: list[str] = []
        self._shape: object = None

    def reset(self) -> None:
        """Makes the next call compare every file with the index."""
        self._shape = None

    def stale(self, db: sqlite3.Connection, scope: Scope, *, sessions: bool) -> list[Source]:
        """The sources that the index does not match, in the order in which to read them."""
        self._layout.refresh(force=self._shape is None)
        shape = self._layout.folders, self._layout.owners, self._layout.lesson_files
        if shape != self._shape:
            self._shape = shape
            self._seen.clear()
            # Folders that went or changed hands are found only by asking the index.
            indexed = [group for (group,) in db.execute("SELECT DISTINCT folder FROM files")]
            groups = [_TOP_LEVEL, layout.USER_NOTES, *self._layout.folders, *indexed]
        else:
            groups = [
                _TOP_LEVEL,
                layout.USER_NOTES,
                *self._layout.folders_of(scope),
                *self._stale_groups,
            ]
        groups = [group for group in dict.fromkeys(groups) if group != layout.SESSIONS]
        if sessions:
            groups.append(layout.SESSIONS)
        stale = {group: found for group in groups if (found := self._stale_in(db, group))}
        self._stale_groups = list(stale)
        return [source for found in stale.values() for source in found]

    def wrote(self, source: Source, stamp: int, folder_before: int) -> None:
        """Our own write is in the index, so it need not cause a scan of its folder."""
        group = group_of(source)
        if seen := self._seen.get(group):
            name = source.path.removeprefix(group and group + "/")
            seen.stamps[name] = stamp
            if stamp == atomic.MISSING:
                del seen.stamps[name]
            if seen.folder == folder_before and stamp != atomic.UNSURE:
                seen.folder = self.folder_stamp(source)

    def folder_stamp(self, source: Source) -> int:
        return atomic.stamp(self._layout.path(group_of(source)))

    def _stale_in(self, db: sqlite3.Connection, group: str) -> list[Source]:
        path, seen, now = self._layout.path, self._seen.get(group), time.monotonic()
        folder = atomic.MISSING if group == _TOP_LEVEL else atomic.stamp(path(group))
        if seen and len(seen.stamps) > LARGE_FOLDER and folder == seen.folder and now - seen.at < 1:
            facts = atomic.stamp(path(f"{group}/{layout.FACTS}"))
            if facts == seen.stamps.get(layout.FACTS, atomic.MISSING):
                return []
        stamps = self._scan(group) if folder or group == _TOP_LEVEL else {}
        if not seen or stamps != seen.stamps:
            project = self._project(group)
            rows = db.execute("SELECT path, stamp, project FROM files WHERE folder = ?", [group])
            known = {row[0]: row for row in rows}
            prefix = group and group + "/"
            present = {prefix + name: stamp for name, stamp in stamps.items() if name.isprintable()}
            gone = [Source(p, "gone") for p in known if p not in present]
            changed = [
                self._source(group, p)
                for p, stamp in present.items()
                if p not in known or known[p][1:] != (stamp, project)
            ]
            if gone or changed:
                self._seen.pop(group, None)
                return gone + changed
        self._seen[group] = _Seen(stamps, folder, now)
        return []

    def _scan(self, group: str) -> dict[str, int]:
        """The stamps of a group's files, by name."""
        if group == _TOP_LEVEL:
            paths = [layout.FACTS, *self._layout.lesson_files, layout.TIES]
            return {p: found for p in paths if (found := atomic.stamp(self._layout.path(p)))}
        endings = (".jsonl",) if group == layout.SESSIONS else (".md", ".MD")
        return atomic.stamps(
            self._layout.path(group), endings, layout.FACTS * bool(self._project(group))
        )

    def _project(self, group: str) -> str | None:
        user_wide = group in (_TOP_LEVEL, layout.USER_NOTES, layout.SESSIONS)
        return None if user_wide else self._layout.owner(group)

    def _source(self, group: str, path: str) -> Source:
        if group == layout.SESSIONS:
            return Source(path, "message")
        if path == layout.TIES:
            return Source(path, "ties")
        if path.rpartition("/")[2] == layout.FACTS:
            return Source(path, "fact", self._project(group))
        return Source(path, "lesson" if group == _TOP_LEVEL else "note", self._project(group))
