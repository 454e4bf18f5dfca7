"""Keeping one user's files and their index in step, whichever of the two a change starts in."""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, suppress

from citemem.errors import StoreError
from citemem.model.scope import Scope
from citemem.protocols.store import Changes
from citemem.stores.files import hand_edits, removals
from citemem.stores.files.disk import atomic, json_files, layout, locks
from citemem.stores.files.disk.layout import Layout, StaleFile
from citemem.stores.files.disk.settings_file import StoreSetup
from citemem.stores.files.reader import FileReader
from citemem.stores.files.sqlite import database, postings, rows, stale_files
from citemem.stores.files.sqlite.database import Database, transaction
from citemem.stores.files.sqlite.stale_files import ChangeDetector, Difference, FolderStamp
from citemem.stores.files.sqlite.sync import IndexUpdate, last_lesson
from citemem.stores.files.writer import Writer

log = logging.getLogger("citemem")


class IndexedFiles:
    """Whoever calls a method that changes either holds the lock that `locked` takes."""

    def __init__(self, paths: Layout, setup: StoreSetup) -> None:
        self.layout, self._setup = paths, setup
        self.detector = ChangeDetector(paths)
        self.database = Database(paths.path(layout.INDEX))

    def commit(self, scope: Scope, changes: Changes) -> None:
        self._setup.before_write(self.layout)
        is_new = not self.database.on_disk
        db = self.open(create=True)
        if changes.erases:
            self.database.plan_scrub()
        folders = self.detector.before_write(db, appends_messages=bool(changes.messages))
        writer = Writer(db, self.layout)
        if changes.put or changes.remove or changes.erase_user:
            self._write_with_removals(db, writer, changes)
        else:
            writer.write(changes)
        if changes.erase_user:
            self._erase_user(db)
        elif writer.steps or changes.vectors or changes.erases:
            self._index_own_write(db, changes, writer, folders)
        if is_new or writer.made_a_file or changes.ended_projects:
            self._record_new_layout(scope)

    def _write_with_removals(
        self, db: sqlite3.Connection, writer: Writer, changes: Changes
    ) -> None:
        reader = FileReader(db, self.layout, Scope(self.layout.user, every_project=True))
        returned, removed = removals.lines_for(reader, self.layout, changes)
        removals.append(self.layout, returned)
        writer.write(changes)
        removals.append(self.layout, removed)

    def _index_own_write(
        self, db: sqlite3.Connection, changes: Changes, writer: Writer, folders: list[FolderStamp]
    ) -> None:
        try:
            with transaction(db):
                update = IndexUpdate(db, self.layout)
                for step in writer.steps:
                    step(update)
                update.finish()
                self.detector.after_write(db, folders)
                if writer.made_a_file:
                    database.renew_sync_token(db)
                for model, vectors in changes.vectors.items():
                    postings.save_vectors(db, model, vectors)
            if changes.erases:
                self.database.scrub()
            elif rows.backlog(db) >= rows.BATCH:
                rows.post_all(db)
        except sqlite3.Error as error:
            # The files have the change, so the write stands, and the next call syncs the index.
            log.warning("Could not update the index in %s: %s", self.layout.root, error)
            if changes.erases or database.is_damage(error):
                self.database.clear()

    def _record_new_layout(self, scope: Scope) -> None:
        """After a write that made the store or a folder, so that the next read needs no lock."""
        with suppress(sqlite3.Error, OSError, StoreError):  # the write stands
            if self.database.on_disk and not self.detector.has_layout(db := self.open()):
                self.sync(db, scope, transcripts=False)

    def _erase_user(self, db: sqlite3.Connection) -> None:
        from citemem.stores.files import erasure

        erasure.user(db, self.layout)
        self.database.clear()
        self.database.close()
        if self.layout.user is not None:
            for name in set(atomic.listing(self.layout.root)) - {layout.INDEX}:
                atomic.remove(self.layout.path(name))
            atomic.remove_unless_in_use(self.layout.root)

    def sync(
        self, db: sqlite3.Connection, scope: Scope, *, transcripts: bool, thorough: bool = False
    ) -> None:
        """Brings the index in line with the files."""
        self.layout.refresh(scope)
        if owners := self.layout.projects.due(scope):
            self.layout.projects.claim(owners, durably=self.database.on_disk)
            self.layout.refresh(force=True)
        token, differences = database.sync_token(db), self.detector.differences
        found = list(differences(db, scope, token, transcripts=transcripts, thorough=thorough))
        self.index(db, found)
        if found or thorough:
            self.database.scrub()

    def index(self, db: sqlite3.Connection, differences: Iterable[Difference]) -> None:
        if not differences:
            return
        update, entries = IndexUpdate(db, self.layout), _entry_count(db)
        with transaction(db):
            for difference in differences:
                if isinstance(difference, FolderStamp):
                    stale_files.record(db, difference)
                else:
                    update.read(difference)
            update.finish()
            database.renew_sync_token(db)
        for problem in update.problems[:20]:
            log.warning("%s", problem)
        if self.database.on_disk:
            self._save_last_lesson_number(db)
            removed = self._follow_hand_edits(db, update)
            if removed or _entry_count(db) < entries:  # deleted text should not stay in the log
                self.database.truncate_log_unless_busy()

    def _follow_hand_edits(self, db: sqlite3.Connection, update: IndexUpdate) -> bool:
        """True if that removed an entry. A failure here must not keep the store from being read."""
        whole = Scope(self.layout.user, every_project=True)
        try:
            changes = hand_edits.follow(FileReader(db, self.layout, whole), update, self.layout)
            if changes != Changes():
                self.commit(whole, changes)
        except (StoreError, StaleFile) as error:
            log.warning("Could not follow an edit in %s: %s", self.layout.root, error)
            return False
        return bool(changes.remove)

    def _save_last_lesson_number(self, db: sqlite3.Connection) -> None:
        """Never reuse the number of a lesson that another program wrote, even once deleted."""
        path = os.path.join(self.layout.table_path("counters"), "lessons.json")
        if (last := last_lesson(db)) and last > json_files.read_one(path).get("last", 0):
            json_files.write_one(path, {"last": last})

    def open(self, *, create: bool = False) -> sqlite3.Connection:
        create = create and not self.database.read_only
        if create and not self.database.on_disk:
            self._setup.before_index()
        return self.database.open(create=create)

    def locked(self) -> AbstractContextManager[object]:
        """An index in memory is ours alone, and its store may have no room for a lock file."""
        return ExitStack() if self.database.read_only else locks.locked(self.layout.lock_path())


def _entry_count(db: sqlite3.Connection) -> int:
    count: int = db.execute("SELECT count(*) FROM entries").fetchone()[0]
    return count
