"""Keeping citemem usable in a forked child, where all threads but the forking one are gone."""

import importlib
import os
import threading
import time
import weakref

_IMPORT_WAIT_SECONDS = 5
_locks: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()


def thread_lock() -> threading.Lock:
    """A lock that is free in a forked child, whichever thread held it in the parent."""
    lock = threading.Lock()
    _locks.add(lock)
    return lock


def _free_locks() -> None:
    for lock in list(_locks):
        if lock.locked():
            lock.release()


def _wait_for_imports() -> None:
    """citemem imports on first use, and a child would wait for ever on a half-done import."""
    deadline = time.monotonic() + _IMPORT_WAIT_SECONDS
    while _other_thread_is_importing() and time.monotonic() < deadline:
        time.sleep(0.001)


def _other_thread_is_importing() -> bool:
    # Python has no public way to ask this.
    references = list(getattr(importlib._bootstrap, "_module_locks", {}).values())
    owners = {getattr(reference(), "owner", None) for reference in references}
    return bool(owners - {None, threading.get_ident()})


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_wait_for_imports, after_in_child=_free_locks)
