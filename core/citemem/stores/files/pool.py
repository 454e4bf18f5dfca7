"""Lending each call a `UserStore` of its own, so that a slow call holds up no other."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import TypeVar

from citemem.stores.files.user_store import UserStore

T = TypeVar("T")
_MAX_IDLE = 32
"""Each holds three file handles, and macOS gives a process 256."""


class UserStorePool:
    def __init__(self) -> None:
        self._idle: list[UserStore] = []
        """The most recently used is last."""
        _fork_gate.pools.add(self)

    def lend(
        self,
        home: str,
        user: str | None,
        make: Callable[[str | None], UserStore],
        work: Callable[[UserStore], T],
    ) -> T:
        """A store shares its pool with the spaces within it, each of which has its own `home`."""
        with _fork_gate:
            borrowed = self._take_idle(home, user) or make(user)
            try:
                return work(borrowed)
            finally:
                self._idle.append(borrowed)
                if len(self._idle) > _MAX_IDLE:
                    self.close(keep=_MAX_IDLE)

    def close(self, keep: int = 0) -> None:
        """Closes the idle ones, except the `keep` that were used last."""
        with _fork_gate:
            with _fork_gate.lock:
                closing = [self._idle.pop(0) for _ in range(len(self._idle) - keep)]
            for user_store in closing:
                user_store.close()

    def _take_idle(self, home: str, user: str | None) -> UserStore | None:
        with _fork_gate.lock:
            for position in reversed(range(len(self._idle))):
                paths = self._idle[position].layout
                if paths.user == user and paths.home == home:
                    return self._idle.pop(position)
        return None


class _ForkGate:
    """No SQLite connection may cross a fork, so one waits for the calls inside and closes all."""

    def __init__(self) -> None:
        self.pools: weakref.WeakSet[UserStorePool] = weakref.WeakSet()
        self.lock = threading.RLock()
        self._changed = threading.Condition(self.lock)
        self._inside: list[int] = []
        """A thread's id for each call. A retriever can make one call within another."""
        self._forking: set[int] = set()

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self.lock:
            while self._forking and me not in self._forking and me not in self._inside:
                self._changed.wait()
            self._inside.append(me)

    def __exit__(self, *exception: object) -> None:
        with self.lock:
            self._inside.remove(threading.get_ident())
            if self._forking:
                self._changed.notify_all()

    def before_fork(self) -> None:
        with self.lock:
            self._forking.add(threading.get_ident())
            self._changed.wait_for(lambda: self._forking.issuperset(self._inside))
        for pool in list(self.pools):
            pool.close()

    def in_parent(self) -> None:
        with self.lock:
            self._forking.discard(threading.get_ident())
            self._changed.notify_all()

    def in_child(self) -> None:
        self.lock, self._forking = threading.RLock(), set()
        self._changed = threading.Condition(self.lock)


_fork_gate = _ForkGate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_fork_gate.before_fork,
        after_in_parent=_fork_gate.in_parent,
        after_in_child=_fork_gate.in_child,
    )
