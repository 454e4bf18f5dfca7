"""Locks between processes and threads, which the system frees if their holder is killed.

These are the `filelock` package's system calls. It imports asyncio, which a hook has no time for.
"""

import errno
import os
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from citemem import forks, limits
from citemem.errors import StoreError
from citemem.stores.files.disk import atomic

_POLL_SECONDS = 0.002
_queues: "weakref.WeakValueDictionary[str, threading.Lock]" = weakref.WeakValueDictionary()
"""By path. Threads wait here in turn, so that only one of them polls the file."""
_descriptors: set[int] = set()

if sys.platform == "win32":
    import msvcrt

    def _set_lock(descriptor: int, held: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _set_lock(descriptor: int, held: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)

    def _close_inherited() -> None:
        """A child's copy would keep a lock held after its parent was killed."""
        while _descriptors:
            os.close(_descriptors.pop())

    os.register_at_fork(after_in_child=_close_inherited)


class FileLock:
    """`with` gives whether the lock was got within `seconds`."""

    def __init__(self, path: str, seconds: float) -> None:
        self._path, self._seconds = path, seconds
        self._queue = _queues.get(path) or _queues.setdefault(path, forks.thread_lock())
        self._descriptor: int | None = None
        self._process = os.getpid()

    def __enter__(self) -> bool:
        deadline = time.monotonic() + self._seconds
        if not self._queue.acquire(timeout=self._seconds):
            return False
        try:
            self._descriptor = _locked_descriptor(self._path, deadline)
        finally:
            if self._descriptor is None:
                self._queue.release()
        return self._descriptor is not None

    def __exit__(self, *exception: object) -> None:
        descriptor, self._descriptor = self._descriptor, None
        # In a child, the fork has already let go of it all.
        if descriptor is not None and os.getpid() == self._process:
            try:
                _set_lock(descriptor, False)
            finally:
                _close(descriptor)
                self._queue.release()


@contextmanager
def locked(path: str) -> Iterator[None]:
    with FileLock(path, limits.LOCK_SECONDS) as held:
        if not held:
            raise StoreError(
                f"Another writer held {path} for {limits.LOCK_SECONDS:g} s. Try again."
            )
        yield


def _locked_descriptor(path: str, deadline: float) -> int | None:
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        atomic.make_folder(os.path.dirname(path))
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    _descriptors.add(descriptor)
    held = False
    try:
        held = _wait_for(descriptor, deadline)
    finally:
        if not held:
            _close(descriptor)
    return descriptor if held else None


def _close(descriptor: int) -> None:
    _descriptors.discard(descriptor)
    os.close(descriptor)


def _wait_for(descriptor: int, deadline: float) -> bool:
    while True:
        try:
            _set_lock(descriptor, True)
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.EACCES, 0):  # Wine sets no number
                raise
        else:
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
