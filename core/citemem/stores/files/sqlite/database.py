"""The SQLite file of one user's index: opening, clearing and scrubbing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from citemem import limits
from citemem.errors import StoreError
from citemem.stores.files.disk import atomic
from citemem.stores.files.sqlite.schema import FILE_NAME, SCHEMA

_SCRUB_DUE = "scrub-due"
_DISK_FAULTS = ("READONLY", "CANTOPEN", "FULL", "IOERR", "PERM")


def is_damage(error: BaseException) -> bool:
    """Whether the fault lies in the index itself, which can then be made again."""
    name = getattr(error, "sqlite_errorname", "")
    other = ("BUSY", "LOCKED", *_DISK_FAULTS)
    return isinstance(error, sqlite3.DatabaseError) and not any(word in name for word in other)


def is_unwritable(error: BaseException | None) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, OSError) or any(word in name for word in _DISK_FAULTS)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")  # unlike `commit`, this is compiled only once
    finally:
        db.rollback()


def sync_token(db: sqlite3.Connection) -> int:
    """Changes when the index is cleared, gains a file, or takes in a change from outside."""
    token: int = db.execute("PRAGMA user_version").fetchone()[0]
    return token


def renew_sync_token(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {int.from_bytes(os.urandom(4)) >> 1}")


class Database:
    """On disk if the file exists and can be written; otherwise in memory."""

    def __init__(self, folder: str) -> None:
        self._folder, self._path = folder, os.path.join(folder, FILE_NAME)
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self.read_only = False

    def open(self, *, create: bool = False) -> sqlite3.Connection:
        """Creating needs the store's lock."""
        inode = None if self.read_only else self._current_inode()
        if create and inode is None:
            self._create()
            inode = self._current_inode()
        if self._db and inode == self._inode:
            return self._db
        self.close()
        self._inode = inode
        db = sqlite3.connect(
            ":memory:" if inode is None else self._path,
            timeout=limits.LOCK_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            # The files are the truth and are synced, so the index need only stay consistent.
            db.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON;"
                "PRAGMA secure_delete = ON;"
                f"PRAGMA cache_size = -8000; {SCHEMA if inode is None else ''}"
            )
        except BaseException:
            db.close()
            raise
        self._db = db
        return db

    @property
    def on_disk(self) -> bool:
        return self._db is not None and self._inode is not None

    def begin_snapshot(self) -> int:
        """Until `end_snapshot`, the open index stays as it is now. Returns its sync token."""
        assert self._db
        self._db.execute("BEGIN")
        return sync_token(self._db)  # a snapshot begins with its first read

    def end_snapshot(self) -> None:
        if self._db:
            self._db.rollback()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def clear(self) -> None:
        """Empties the index, and leaves no trace of what it held. The caller holds the lock.

        It is overwritten in place, since Windows deletes no file that another process has open.
        """
        try:
            db = self.open()
            with closing(sqlite3.connect(":memory:")) as empty:
                empty.executescript(SCHEMA)
                empty.backup(db)
            db.execute("PRAGMA journal_mode = WAL")
            self._remove_traces(db)
        except sqlite3.Error:  # too damaged to open, or no room to write
            self.close()
            for name in sorted(atomic.listing(self._folder)):
                atomic.remove(os.path.join(self._folder, name))

    def plan_scrub(self) -> None:
        """If we are killed before `scrub`, whoever syncs next does it."""
        atomic.replace(os.path.join(self._folder, _SCRUB_DUE), "")

    def scrub(self) -> None:
        """If one is due, leaves no deleted byte in the file, its log or another version's index."""
        due = os.path.join(self._folder, _SCRUB_DUE)
        if not (self._db and self.on_disk and os.path.exists(due)):
            return
        self._db.execute("VACUUM")
        self._remove_traces(self._db)

    def truncate_log_unless_busy(self) -> None:
        with closing(sqlite3.connect(self._path, timeout=0)) as impatient:
            impatient.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _remove_traces(self, db: sqlite3.Connection) -> None:
        """This waits for reads that are under way, since they still see the old text."""
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise StoreError(f"Another process keeps {self._path} busy, so it still holds traces.")
        for name in sorted(atomic.listing(self._folder), key=_SCRUB_DUE.__eq__):
            if not name.startswith(FILE_NAME):
                atomic.remove(os.path.join(self._folder, name))

    def _current_inode(self) -> int | None:
        try:
            return os.stat(self._path).st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _create(self) -> None:
        """Made under another name, so that nobody opens it half made."""
        self.close()
        draft = os.path.join(self._folder, "draft")
        for leftover in (self._path, draft):
            for ending in ("-wal", "-shm", "-journal"):
                atomic.remove(leftover + ending)
        atomic.replace(draft, "")  # SQLite gives its other files the mode of this one
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            # If a power cut damages it, it is made again.
            unsynced = "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"
            db.executescript(f"{unsynced}; BEGIN; {SCHEMA}; COMMIT; PRAGMA journal_mode = WAL;")
        atomic.rename(draft, self._path)
