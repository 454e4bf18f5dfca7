"""Running jobs on one user's files and their index.

One thread uses a `UserStore` at a time. Threads, like processes, share only the files and the lock.
"""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from citemem.errors import Error, StoreError
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.stores.blame import raised_by_store
from citemem.stores.files.disk.layout import Layout, Source, StaleFile
from citemem.stores.files.disk.settings_file import StoreSetup
from citemem.stores.files.indexed_files import IndexedFiles
from citemem.stores.files.reader import FileReader
from citemem.stores.files.sqlite import database, rows

T = TypeVar("T")
log = logging.getLogger("citemem")
_NO_CHANGES = Changes()
_WRITE_ATTEMPTS = 10


def store_error(home: str, error: Exception) -> StoreError:
    return StoreError(f"The store in {home} failed: {error}")


class UserStore:
    def __init__(self, paths: Layout, setup: StoreSetup) -> None:
        self.layout, self._files = paths, IndexedFiles(paths, setup)
        self._detector, self._database = self._files.detector, self._files.database

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        return self._or_from_memory(lambda: self._read(scope, job))

    def inspect(self, scope: Scope, job: Callable[[sqlite3.Connection], T]) -> T:
        """Runs a job on a snapshot of the index, after comparing every file with it."""
        return self._or_from_memory(lambda: self._read_thoroughly(scope, job))

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        self._database.read_only = False
        return self._repairing(lambda: self._write(scope, job))

    def rebuild_index(self) -> None:
        if not os.path.isdir(self.layout.root):
            return
        self._database.read_only = False
        self._repairing(self._clear_index)
        self.read(Scope(self.layout.user, every_project=True), lambda reader: None)

    def close(self) -> None:
        # The next process should not have to start by indexing what this one wrote.
        with suppress(sqlite3.Error, OSError):
            if self._database.on_disk:
                rows.post_all(self._files.open())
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
        with self._files.locked():
            self._database.clear()

    def _read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        """The job runs with no lock held, and again if it turns out to have read stale text."""
        try:
            if snapshot := self._current_snapshot(scope):
                db, token = snapshot
                reader = FileReader(db, self.layout, scope)
                try:
                    result = job(reader)
                except Error:
                    if self._saw_current_text(db, reader, token):
                        raise
                else:
                    if self._saw_current_text(db, reader, token):
                        return result
        finally:
            self._database.end_snapshot()
        return self._read_thoroughly(scope, lambda db: job(FileReader(db, self.layout, scope)))

    def _current_snapshot(self, scope: Scope) -> tuple[sqlite3.Connection, int] | None:
        """With its sync token. None if another process changed the index as this one caught up."""
        db = self._files.open()
        self.layout.refresh(scope)
        token = self._database.begin_snapshot()
        differences = self._detector.differences(db, scope, token, transcripts=True)
        is_behind = next(differences, None) or self.layout.projects.due(scope)
        if not is_behind and not rows.backlog(db):
            return db, token
        self._database.end_snapshot()
        if is_behind:
            with self._files.locked():
                self._files.sync(db := self._files.open(create=True), scope, transcripts=True)
                token = database.sync_token(db)
        rows.post_all(db)
        return (db, token) if self._database.begin_snapshot() == token else None

    def _saw_current_text(self, db: sqlite3.Connection, reader: FileReader, token: int) -> bool:
        if not self._stale_among(db, reader):
            return True
        # It may only be that a writer has appended since the snapshot began.
        self._database.end_snapshot()
        with self._files.locked():
            return not self._stale_among(db, reader) and database.sync_token(db) == token

    def _stale_among(self, db: sqlite3.Connection, reader: FileReader) -> list[Source]:
        return self._detector.stale_among(db, reader.sessions_read, reader.notes_read)

    def _read_thoroughly(self, scope: Scope, job: Callable[[sqlite3.Connection], T]) -> T:
        db = self._files.open()
        self.layout.refresh(scope)
        token = database.sync_token(db)
        differences = self._detector.differences(db, scope, token, transcripts=True, thorough=True)
        if not self._database.on_disk and not next(differences, None):
            return job(db)  # there may be no store, and taking the lock would create one
        try:
            with self._files.locked():
                db = self._files.open(create=True)
                self._files.sync(db, scope, transcripts=True, thorough=True)
                rows.post_all(db)
                self._database.begin_snapshot()
            return job(db)
        finally:
            self._database.end_snapshot()

    def _write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        with self._files.locked():
            for _ in range(_WRITE_ATTEMPTS):
                db = self._files.open(create=os.path.isdir(self.layout.root))
                # Erasure covers every project, and must miss no edit.
                self._files.sync(
                    db, scope, transcripts=scope.every_project, thorough=scope.every_project
                )
                sync_transcripts = partial(self._files.sync, db, scope, transcripts=True)
                reader, changes = FileReader(db, self.layout, scope, sync_transcripts), Changes()
                try:
                    try:
                        result = job(reader, changes)
                    finally:  # whatever came of stale text is void, an error too
                        stale = self._stale_among(db, reader)
                        if stale:
                            raise StaleFile(stale[0])
                    if changes != _NO_CHANGES:
                        self._files.commit(scope, changes)
                    return result
                except StaleFile as error:
                    changing = error.source
                    self._files.index(self._files.open(create=True), stale or [changing])
        raise StoreError(f"{self.layout.path(changing.path)} keeps changing; try again.")
