"""One user's files and their index: locking, syncing and running jobs.

Locks are always update in this order: writers of this process, the lock file, the connection.
"""

from __future__ import annotations

import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from citemem import limits
from citemem.errors import StoreError
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.stores.files import erasure
from citemem.stores.files.disk import atomic, json_files, layout
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.reader import FileReader
from citemem.stores.files.sqlite import database, postings, rows
from citemem.stores.files.sqlite.database import Database, transaction
from citemem.stores.files.sqlite.stale_files import ChangeDetector
from citemem.stores.files.sqlite.sync import IndexUpdate, last_lesson, stamp_of
from citemem.stores.files.writer import StaleFile, Writer

if TYPE_CHECKING:
    from filelock import BaseFileLock

T = TypeVar("T")
log = logging.getLogger("citemem")


def lock_file(path: str, timeout: float) -> BaseFileLock:
    from filelock import FileLock

    atomic.make_folder(os.path.dirname(path))
    return FileLock(path, timeout=timeout, mode=0o600, thread_local=False)


def store_error(home: str, error: Exception) -> StoreError:
    return StoreError(f"The store in {home} failed: {error}")


class UserStore:
    def __init__(self, paths: Layout, set_up: Callable[[Layout, bool], None]) -> None:
        """`set_up` sets up the store: before an index is made, and with True before a write."""
        self.layout, self._set_up = paths, set_up
        self._detector = ChangeDetector(paths)
        self._database = Database(paths.path(layout.INDEX))
        self._writers, self.connection_lock = threading.Lock(), threading.RLock()
        self._reading: tuple[int, sqlite3.Connection] | None = None

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        return self.inspect(scope, lambda db: job(FileReader(db, self.layout, scope)))

    def inspect(self, scope: Scope, job: Callable[[sqlite3.Connection], T]) -> T:
        """Runs a job on a snapshot of the index, once that matches the files."""
        if (reading := self._reading) and reading[0] == threading.get_ident():
            return job(reading[1])  # a retriever may itself read
        try:
            return self._rebuilding_if_damaged(lambda: self._snapshot(scope, job))
        except (OSError, sqlite3.Error) as error:
            if self._database.read_only or not database.is_unwritable(error):
                self._database.read_only = False
                raise store_error(self.layout.home, error) from error
        # A store that cannot be written, even for want of space, is still read.
        with self.connection_lock:
            self._database.read_only = True
            self._database.close()
        return self.inspect(scope, job)

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        if (reading := self._reading) and reading[0] == threading.get_ident():
            raise StoreError("A retriever cannot write to memory while it searches.")
        try:
            return self._rebuilding_if_damaged(lambda: self._write(scope, job))
        except (OSError, sqlite3.Error) as error:
            raise store_error(self.layout.home, error) from error

    def discard_index(self) -> None:
        with self._locked():
            self._database.discard()

    def close(self) -> None:
        """Frees the file handles. The next call opens them again."""
        with self.connection_lock:
            # The next process should not have to start by indexing what this one wrote.
            with suppress(sqlite3.Error, OSError):
                if self._database.on_disk:
                    self._write_postings(self._open())
            self._database.close()

    def forked(self) -> None:
        """Makes new locks in a child process, where the threads that held the old ones are gone."""
        self._writers, self.connection_lock = threading.Lock(), threading.RLock()

    def _rebuilding_if_damaged(self, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except sqlite3.Error as error:
            if not database.is_damage(error) or self._database.read_only:
                raise
            log.warning("Rebuilding the index in %s: %s", self.layout.root, error)
        self.discard_index()
        return attempt()

    def _snapshot(self, scope: Scope, job: Callable[[sqlite3.Connection], T]) -> T:
        with self.connection_lock:
            db = self._open()
            if self._database.read_only:
                self._sync(db, scope, sessions=True)
            if self._database.read_only or not (
                self._detector.stale(db, scope, sessions=True) or self.layout.unclaimed(scope)
            ):
                return self._run(db, job)
        with ExitStack() as held:
            with self._locked():
                self._sync(db := self._open(create=True), scope, sessions=True)
                held.enter_context(self.connection_lock)  # kept, while other writers go on
            return self._run(db, job)

    def _run(self, db: sqlite3.Connection, job: Callable[[sqlite3.Connection], T]) -> T:
        self._write_postings(db)
        self._reading = threading.get_ident(), db
        try:
            with transaction(db, "DEFERRED"):
                return job(db)
        finally:
            self._reading = None

    def _write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        with self._locked():
            self._database.read_only = False
            stale: list[Source] = []
            if scope.every_project:  # erasure must not miss an edit of the last second
                self._detector.reset()
            for _ in range(10):
                db = self._open()
                if not self._database.on_disk and os.path.isdir(self.layout.root):
                    db = self._open(create=True)
                self._index_files(db, stale)
                self._sync(db, scope, sessions=scope.every_project)
                changes = Changes()
                result = job(FileReader(db, self.layout, scope, self._session_syncer(db)), changes)
                try:
                    if changes != _NO_CHANGES:
                        self._commit(scope, changes)
                    return result
                except StaleFile as error:
                    stale = [error.source]
        raise StoreError(f"{self.layout.path(stale[0].path)} keeps changing; try again.")

    def _session_syncer(self, db: sqlite3.Connection) -> Callable[[str], None]:
        checked: set[str] = set()

        def sync_session(session: str) -> None:
            if session not in checked:
                checked.add(session)
                source = layout.session_source(session)
                if atomic.stamp(self.layout.path(source.path)) != stamp_of(db, source):
                    self._index_files(db, [source])

        return sync_session

    def _commit(self, scope: Scope, changes: Changes) -> None:
        self._set_up(self.layout, True)
        db = self._open(create=True)
        if changes.erases:
            self._database.plan_scrub()
        writer = Writer(db, self.layout, self._detector)
        try:
            writer.write(changes)
        except BaseException:
            self._detector.reset()
            raise
        if changes.erase_user:
            erasure.user(db, self.layout)
            self._database.discard()
            if scope.user is not None:
                atomic.remove(self.layout.root)
            return
        try:
            with transaction(db):
                update = IndexUpdate(db, self.layout)
                for step in writer.steps:
                    step(update)
                update.finish()
                for model, vectors in changes.vectors.items():
                    postings.save_vectors(db, model, vectors)
            if changes.erases:
                self._database.scrub()
            elif rows.backlog(db) >= rows.BATCH:
                self._write_postings(db)
        except sqlite3.Error as error:
            # The files have the change, so the write stands, and the next call syncs the index.
            log.warning("Could not update the index in %s: %s", self.layout.root, error)
            self._detector.reset()
            if changes.erases or database.is_damage(error):
                self._database.discard()

    def _sync(self, db: sqlite3.Connection, scope: Scope, *, sessions: bool) -> None:
        stale = self._detector.stale(db, scope, sessions=sessions)
        if scope.project and (folders := self.layout.unclaimed(scope)):
            self.layout.claim(folders, scope.project, durably=self._database.on_disk)
            stale = self._detector.stale(db, scope, sessions=sessions)
        self._index_files(db, stale)
        if stale or scope.every_project:
            self._database.scrub()

    def _index_files(self, db: sqlite3.Connection, sources: Iterable[Source]) -> None:
        if not sources:
            return
        update, entries = IndexUpdate(db, self.layout), _entry_count(db)
        with transaction(db):
            for source in sources:
                update.read(source)
            update.finish()
        for problem in update.problems[:20]:
            log.warning("%s", problem)
        if self._database.on_disk:
            self._save_last_lesson_number(db)
            if _entry_count(db) < entries:  # clear hand-deleted text out of SQLite's log
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _save_last_lesson_number(self, db: sqlite3.Connection) -> None:
        """Never reuse the number of a lesson that another program wrote, even once deleted."""
        path = os.path.join(self.layout.table_path("counters"), "lessons.json")
        if (last := last_lesson(db)) and last > json_files.read_one(path).get("last", 0):
            json_files.write_one(path, {"last": last})

    def _write_postings(self, db: sqlite3.Connection) -> None:
        for _ in range(rows.backlog(db)):  # bounded, while others keep writing
            with transaction(db):
                if rows.post_batch(db):
                    return

    def _open(self, *, create: bool = False) -> sqlite3.Connection:
        if create and not self._database.on_disk:
            self._set_up(self.layout, False)
        db, new = self._database.open(create=create)
        if new:
            self._detector.reset()
        return db

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import Timeout

        writers, path = self._writers, self.layout.lock_path()
        busy = StoreError(f"Another writer held {path} for {limits.LOCK_SECONDS:g} s. Try again.")
        if not writers.acquire(timeout=limits.LOCK_SECONDS):
            raise busy
        try:
            lock = lock_file(path, limits.LOCK_SECONDS)
            with lock.acquire(poll_interval=0.002), self.connection_lock:
                yield
        except Timeout:
            raise busy from None
        finally:
            writers.release()


_NO_CHANGES = Changes()


def _entry_count(db: sqlite3.Connection) -> int:
    count: int = db.execute("SELECT count(*) FROM entries").fetchone()[0]
    return count
