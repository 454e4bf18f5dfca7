"""The file store: a folder for each user. Only so many users' indexes are open at once."""

import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from citemem import limits
from citemem.errors import StoreError
from citemem.model.problem import Problem
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.stores.files.disk import atomic, json_files, layout, safe_names, settings_file
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.user_store import UserStore, lock_file, store_error

T = TypeVar("T")
_OPEN_USERS = 32
"""Each holds three file handles, and macOS gives a process 256."""
_all_user_stores: weakref.WeakSet[UserStore] = weakref.WeakSet()
_locked_for_fork: list[UserStore] = []


class FileStore:
    def __init__(self, home: str, lessons_file: str | None = None) -> None:
        self.home = os.path.abspath(os.path.expanduser(home))
        if os.path.exists(self.home) and not os.path.isdir(self.home):
            raise StoreError(f"{self.home} is a file, and a store is a folder.")
        with self._as_store_errors():
            self.settings: dict[str, Any] = settings_file.read_settings(self.home)
        self.settings_source = os.path.join(self.home, layout.SETTINGS)
        chosen = lessons_file or self.settings.get("lessons_file") or layout.LESSONS
        self._lessons_file = os.path.expanduser(str(chosen))
        self._open: OrderedDict[str | None, UserStore] = OrderedDict()
        self._guard = threading.Lock()
        self._settings_stamp = atomic.UNSURE

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        return self._user_store(scope).read(scope, job)

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        return self._user_store(scope).write(scope, job)

    @contextmanager
    def lease(self, scope: Scope, key: str) -> Iterator[bool]:
        from filelock import Timeout

        with self._as_store_errors():
            lock = lock_file(self._user_store(scope).layout.lock_path(key), timeout=0)
            with suppress(Timeout):
                lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def users(self) -> list[str]:
        folder = os.path.join(self.home, layout.USERS)
        with self._as_store_errors():
            found = [
                json_files.read_one(os.path.join(folder, key, layout.USER_NAME)).get("name", key)
                for key in atomic.listing(folder)
                if os.path.isdir(os.path.join(folder, key))
            ]
            return sorted(
                {n for n in found if os.path.isdir(os.path.join(folder, safe_names.key(n)))}
            )

    def projects(self, scope: Scope) -> list[str]:
        sql = "SELECT project FROM entries UNION SELECT project FROM activity"
        whole = Scope(scope.user, every_project=True)
        found = self._user_store(scope).inspect(whole, lambda db: db.execute(sql).fetchall())
        return sorted(project for (project,) in found if project)

    def problems(self, scope: Scope) -> list[Problem]:
        from citemem.stores.files import problems

        user_store, whole = self._user_store(scope), Scope(scope.user, every_project=True)
        return user_store.inspect(whole, lambda db: problems.problems(db, user_store.layout))

    def reindex(self, scope: Scope) -> None:
        user_store = self._user_store(scope)
        if os.path.isdir(user_store.layout.root):
            with self._as_store_errors():
                user_store.discard_index()
            user_store.read(Scope(scope.user, every_project=True), lambda reader: None)

    def close(self) -> None:
        with self._guard:
            user_stores = list(self._open.values())
        for user_store in user_stores:
            user_store.close()

    def _user_store(self, scope: Scope) -> UserStore:
        evicted = None
        with self._guard:
            if (user_store := self._open.get(scope.user)) is None:
                paths = Layout(self.home, scope.user, self._lessons_file)
                user_store = self._open[scope.user] = UserStore(paths, self._set_up)
                _all_user_stores.add(user_store)
                if len(self._open) > _OPEN_USERS:
                    evicted = self._open.popitem(last=False)[1]
            self._open.move_to_end(scope.user)
        if evicted:
            evicted.close()
        return user_store

    def _set_up(self, paths: Layout, writing: bool) -> None:
        settings = os.path.join(self.home, layout.SETTINGS)
        if not writing or atomic.stamp(settings) != self._settings_stamp:
            # Users have a lock each, and these files are shared.
            lock = os.path.join(self.home, layout.STATE, "locks", "setup.lock")
            with lock_file(lock, limits.LOCK_SECONDS):
                settings_file.write_gitignore(self.home)
                if writing:
                    settings_file.write_settings(self.home, self._lessons_file)
                    self._settings_stamp = atomic.stamp(settings)
        if writing and paths.user and not paths.root.endswith(os.sep + paths.user):
            path = paths.path(layout.USER_NAME)
            if not os.path.exists(path):
                json_files.write_one(path, {"name": paths.user})

    @contextmanager
    def _as_store_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise store_error(self.home, error) from error


def _before_fork() -> None:
    """SQLite's locks do not survive a fork, so no connection may cross one."""
    for user_store in list(_all_user_stores):
        user_store.connection_lock.acquire()
        _locked_for_fork.append(user_store)
        user_store.close()


def _in_parent() -> None:
    while _locked_for_fork:
        _locked_for_fork.pop().connection_lock.release()


def _in_child() -> None:
    while _locked_for_fork:
        _locked_for_fork.pop().forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
