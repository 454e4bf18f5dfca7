"""Running jobs on one user's files and their index.

One thread uses a `UserStore` at a time. Threads, like processes, share only the files and the lock.
"""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from typing import TypeVar

from citemem.errors import Error, StoreError
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.stores.blame import raised_by_store
from citemem.stores.files import erasure, hand_edits
from citemem.stores.files.disk import atomic, json_files, layout, locks
from citemem.stores.files.disk.layout import Layout, Source, StaleFile
from citemem.stores.files.disk.settings_file import StoreSetup
from citemem.stores.files.reader import FileReader
from citemem.stores.files.sqlite import database, postings, rows, stale_files
from citemem.stores.files.sqlite.database import Database, transaction
from citemem.stores.files.sqlite.stale_files import ChangeDetector, Difference, FolderStamp
from citemem.stores.files.sqlite.sync import IndexUpdate, last_lesson
from citemem.stores.files.writer import Writer

T = TypeVar("T")
log = logging.getLogger("citemem")
_NO_CHANGES = Changes()
_WRITE_ATTEMPTS = 10


def store_error(home: str, error: Exception) -> StoreError:
    return StoreError(f"The store in {home} failed: {error}")


class UserStore:
    def __init__(self, paths: Layout, setup: StoreSetup) -> None:
        self.layout, self._setup = paths, setup
        self._detector = ChangeDetector(paths)
        self._database = Database(paths.path(layout.INDEX))

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        return self._or_from_memory(lambda: self._read(scope, job))

    def inspect(self, scope: Scope, job: Callable[[sqlite3.Connection], T]) -> T:
        """Runs a job on a snapshot of the index, after comparing every file with it."""
        return self._or_from_memory(lambda: self._read_thoroughly(scope, job))

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        self._database.read_only = False
        return self._repairing(lambda: self._write(scope, job))

    def rebuild_index(self) -> None:
        self._database.read_only = False
        self._repairing(self._clear_index)
        self.read(Scope(self.layout.user, every_project=True), lambda reader: None)

    def close(self) -> None:
        # The next process should not have to start by indexing what this one wrote.
        with suppress(sqlite3.Error, OSError):
            if self._database.on_disk:
                rows.post_all(self._open())
        self._database.close()

    def _or_from_memory(self, read: Callable[[], T]) -> T:
        """A store that cannot be written, even for want of space, is indexed in memory."""
        try:
            return self._repairing(read)
        except StoreError as error:
            if self._database.read_only or not database.is_unwritable(error.__cause__):
                self._database.read_only = False
                raise
        self._database.read_only = True
        return self._or_from_memory(read)

    def _repairing(self, attempt: Callable[[], T]) -> T:
        """Tries again on a new index if it is damaged. Our other failures become `StoreError`."""
        try:
            try:
                return attempt()
            except sqlite3.Error as error:
                ours = raised_by_store(error) and not self._database.read_only
                if not (ours and database.is_damage(error)):
                    raise
                log.warning("Rebuilding the index in %s: %s", self.layout.root, error)
            self._clear_index()
            return attempt()
        except (OSError, sqlite3.Error) as error:
            if not raised_by_store(error):
                raise
            raise store_error(self.layout.home, error) from error

    def _clear_index(self) -> None:
        with self._locked():
            self._database.clear()

    def _read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        """The job runs with no lock held, and again if it turns out to have read stale text."""
        db = self._open()
        synced = database.sync_token(db)
        differences = self._detector.differences(db, scope, transcripts=True)
        if next(differences, None) or self.layout.projects.due(scope):
            with self._locked():
                self._sync(db := self._open(create=True), scope, transcripts=True)
                synced = database.sync_token(db)
        rows.post_all(db)
        reader = FileReader(db, self.layout, scope)

        def saw_current_text() -> bool:
            if self._stale_among(db, reader):
                with self._locked():  # it may only be that a writer has yet to index its append
                    if self._stale_among(db, reader):
                        return False
            return database.sync_token(db) == synced

        try:
            with transaction(db, "DEFERRED"):
                result = job(reader)
        except Error:
            if saw_current_text():
                raise
        else:
            if saw_current_text():
                return result
        return self._read_thoroughly(scope, lambda db: job(FileReader(db, self.layout, scope)))

    def _stale_among(self, db: sqlite3.Connection, reader: FileReader) -> list[Source]:
        return self._detector.stale_among(db, reader.sessions_read, reader.notes_read)

    def _read_thoroughly(self, scope: Scope, job: Callable[[sqlite3.Connection], T]) -> T:
        db = self._open()
        differences = self._detector.differences(db, scope, transcripts=True, thorough=True)
        if not self._database.on_disk and not next(differences, None):
            return job(db)  # there may be no store, and taking the lock would create one
        with ExitStack() as snapshot:
            with self._locked():
                self._sync(db := self._open(create=True), scope, transcripts=True, thorough=True)
                rows.post_all(db)
                snapshot.enter_context(transaction(db, "DEFERRED"))
                database.sync_token(db)  # a snapshot begins with its first read
            return job(db)

    def _write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        with self._locked():
            for _ in range(_WRITE_ATTEMPTS):
                db = self._open(create=os.path.isdir(self.layout.root))
                # Erasure covers every project, and must miss no edit.
                self._sync(db, scope, transcripts=scope.every_project, thorough=scope.every_project)
                sync_transcripts = partial(self._sync, db, scope, transcripts=True)
                reader, changes = FileReader(db, self.layout, scope, sync_transcripts), Changes()
                try:
                    try:
                        result = job(reader, changes)
                    finally:  # whatever came of stale text is void, an error too
                        stale = self._stale_among(db, reader)
                        if stale:
                            raise StaleFile(stale[0])
                    if changes != _NO_CHANGES:
                        self._commit(scope, changes)
                        self._record_new_layout(scope)
                    return result
                except StaleFile as error:
                    changing = error.source
                    self._index(self._open(create=True), stale or [changing])
        raise StoreError(f"{self.layout.path(changing.path)} keeps changing; try again.")

    def _commit(self, scope: Scope, changes: Changes) -> None:
        self._setup.before_write(self.layout)
        db = self._open(create=True)
        if changes.erases:
            self._database.plan_scrub()
        folders = self._detector.before_write(db, appends_messages=bool(changes.messages))
        writer = Writer(db, self.layout)
        writer.write(changes)
        if changes.erase_user:
            self._erase_user(db)
            return
        try:
            with transaction(db):
                update = IndexUpdate(db, self.layout)
                for step in writer.steps:
                    step(update)
                update.finish()
                self._detector.after_write(db, folders)
                for model, vectors in changes.vectors.items():
                    postings.save_vectors(db, model, vectors)
            if changes.erases:
                self._database.scrub()
            elif rows.backlog(db) >= rows.BATCH:
                rows.post_all(db)
        except sqlite3.Error as error:
            # The files have the change, so the write stands, and the next call syncs the index.
            log.warning("Could not update the index in %s: %s", self.layout.root, error)
            if changes.erases or database.is_damage(error):
                self._database.clear()

    def _record_new_layout(self, scope: Scope) -> None:
        """After a write that made the store or a folder, so that the next read needs no lock."""
        with suppress(sqlite3.Error, OSError, StoreError):  # the write stands
            if self._database.on_disk and not self._detector.has_layout(db := self._open()):
                self._sync(db, scope, transcripts=False)

    def _erase_user(self, db: sqlite3.Connection) -> None:
        erasure.user(db, self.layout)
        self._database.clear()
        self._database.close()
        if self.layout.user is not None:
            for name in set(atomic.listing(self.layout.root)) - {layout.INDEX}:
                atomic.remove(self.layout.path(name))
            atomic.remove_unless_in_use(self.layout.root)

    def _sync(
        self, db: sqlite3.Connection, scope: Scope, *, transcripts: bool, thorough: bool = False
    ) -> None:
        """Brings the index in line with the files. The caller holds the lock."""
        self.layout.refresh(scope)
        if owners := self.layout.projects.due(scope):
            self.layout.projects.claim(owners, durably=self._database.on_disk)
            self.layout.refresh(force=True)
        found = list(
            self._detector.differences(db, scope, transcripts=transcripts, thorough=thorough)
        )
        self._index(db, found)
        if found or thorough:
            self._database.scrub()

    def _index(self, db: sqlite3.Connection, differences: Iterable[Difference]) -> None:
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
        if self._database.on_disk:
            self._save_last_lesson_number(db)
            removed = self._follow_hand_edits(db, update)
            if removed or _entry_count(db) < entries:  # deleted text should not stay in the log
                self._database.truncate_log_unless_busy()

    def _follow_hand_edits(self, db: sqlite3.Connection, update: IndexUpdate) -> bool:
        """True if that removed an entry. A failure here must not keep the store from being read."""
        whole = Scope(self.layout.user, every_project=True)
        try:
            changes = hand_edits.follow(FileReader(db, self.layout, whole), update)
            if changes != _NO_CHANGES:
                self._commit(whole, changes)
        except (StoreError, StaleFile) as error:
            log.warning("Could not follow an edit in %s: %s", self.layout.root, error)
            return False
        return bool(changes.remove)

    def _save_last_lesson_number(self, db: sqlite3.Connection) -> None:
        """Never reuse the number of a lesson that another program wrote, even once deleted."""
        path = os.path.join(self.layout.table_path("counters"), "lessons.json")
        if (last := last_lesson(db)) and last > json_files.read_one(path).get("last", 0):
            json_files.write_one(path, {"last": last})

    def _open(self, *, create: bool = False) -> sqlite3.Connection:
        create = create and not self._database.read_only
        if create and not self._database.on_disk:
            self._setup.before_index()
        return self._database.open(create=create)

    def _locked(self) -> AbstractContextManager[object]:
        """An index in memory is ours alone, and its store may have no room for a lock file."""
        return ExitStack() if self._database.read_only else locks.locked(self.layout.lock_path())


def _entry_count(db: sqlite3.Connection) -> int:
    count: int = db.execute("SELECT count(*) FROM entries").fetchone()[0]
    return count
