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
from contextlib import ExitStack, contextmanager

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


@contextmanager
def locked(path: str) -> Iterator[None]:
    with attempt(path, limits.LOCK_SECONDS) as held:
        if not held:
            raise StoreError(
                f"Another writer held {path} for {limits.LOCK_SECONDS:g} s. Try again."
            )
        yield


@contextmanager
def attempt(path: str, seconds: float) -> Iterator[bool]:
    """Whether the lock was got within that time."""
    deadline, queue = time.monotonic() + seconds, _queues.setdefault(path, forks.thread_lock())
    if not queue.acquire(timeout=seconds):
        yield False
        return
    process = os.getpid()
    with ExitStack() as cleanup:
        try:
            cleanup.callback(queue.release)
            atomic.make_folder(os.path.dirname(path))
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            cleanup.callback(os.close, descriptor)
            _descriptors.add(descriptor)
            cleanup.callback(_descriptors.discard, descriptor)
            if held := _wait_for(descriptor, deadline):
                cleanup.callback(_set_lock, descriptor, False)
            yield held
        finally:
            if os.getpid() != process:  # the fork has already let go of it all
                cleanup.pop_all()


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
