"""The file store: a tree of files for each user, of which a bounded number are open at once."""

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
from citemem.stores.files.user_store import UserStore, failure, lock_file

T = TypeVar("T")
_OPEN_USERS = 32
"""Each holds three file handles, and macOS gives a process 256."""
_trees: weakref.WeakSet[UserStore] = weakref.WeakSet()
_forking: list[UserStore] = []


class FileStore:
    def __init__(self, home: str, lessons_file: str | None = None) -> None:
        self.home = os.path.abspath(os.path.expanduser(home))
        if os.path.exists(self.home) and not os.path.isdir(self.home):
            raise StoreError(f"{self.home} is a file, and a store is a folder.")
        with self._named_errors():
            self.settings: dict[str, Any] = settings_file.read_settings(self.home)
        self.settings_source = os.path.join(self.home, layout.SETTINGS)
        chosen = lessons_file or self.settings.get("lessons_file") or layout.LESSONS
        self._lessons_file = os.path.expanduser(str(chosen))
        self._open: OrderedDict[str | None, UserStore] = OrderedDict()
        self._guard = threading.Lock()
        self._prepared = atomic.UNSURE

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        return self._tree(scope).read(scope, job)

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        return self._tree(scope).write(scope, job)

    @contextmanager
    def lease(self, scope: Scope, key: str) -> Iterator[bool]:
        from filelock import Timeout

        with self._named_errors():
            lock = lock_file(self._tree(scope).layout.lock_path(key), timeout=0)
            with suppress(Timeout):
                lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def users(self) -> list[str]:
        folder = os.path.join(self.home, layout.USERS)
        with self._named_errors():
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
        found = self._tree(scope).inspect(whole, lambda db: db.execute(sql).fetchall())
        return sorted(project for (project,) in found if project)

    def problems(self, scope: Scope) -> list[Problem]:
        from citemem.stores.files import problems as checks

        tree, whole = self._tree(scope), Scope(scope.user, every_project=True)
        return tree.inspect(whole, lambda db: checks.problems(db, tree.layout))

    def reindex(self, scope: Scope) -> None:
        tree = self._tree(scope)
        if os.path.isdir(tree.layout.root):
            with self._named_errors():
                tree.discard_index()
            tree.read(Scope(scope.user, every_project=True), lambda reader: None)

    def close(self) -> None:
        with self._guard:
            trees = list(self._open.values())
        for tree in trees:
            tree.close()

    def _tree(self, scope: Scope) -> UserStore:
        oldest = None
        with self._guard:
            if (tree := self._open.get(scope.user)) is None:
                places = Layout(self.home, scope.user, self._lessons_file)
                tree = self._open[scope.user] = UserStore(places, self._prepare)
                _trees.add(tree)
                if len(self._open) > _OPEN_USERS:
                    oldest = self._open.popitem(last=False)[1]
            self._open.move_to_end(scope.user)
        if oldest:
            oldest.close()
        return tree

    def _prepare(self, places: Layout, writing: bool) -> None:
        settings = os.path.join(self.home, layout.SETTINGS)
        if not writing or atomic.stamp(settings) != self._prepared:
            # Users have a lock each, and these files are shared.
            lock = os.path.join(self.home, layout.STATE, "locks", "setup.lock")
            with lock_file(lock, limits.LOCK_SECONDS):
                settings_file.write_gitignore(self.home)
                if writing:
                    settings_file.write_settings(self.home, self._lessons_file)
                    self._prepared = atomic.stamp(settings)
        if writing and places.user and not places.root.endswith(os.sep + places.user):
            path = places.path(layout.USER_NAME)
            if not os.path.exists(path):
                json_files.write_one(path, {"name": places.user})

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise failure(self.home, error) from error


def _before_fork() -> None:
    """SQLite's locks do not survive a fork, so no connection may cross one."""
    for tree in list(_trees):
        tree.connection_lock.acquire()
        _forking.append(tree)
        tree.close()


def _in_parent() -> None:
    while _forking:
        _forking.pop().connection_lock.release()


def _in_child() -> None:
    while _forking:
        _forking.pop().forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
