"""The file store: a folder of plain files for each user, with an index beside them."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from citemem.errors import StoreError
from citemem.model.ids import digest
from citemem.model.problem import Problem
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.stores.files.disk import atomic, json_files, layout, locks, safe_names, settings_file
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.pool import UserStorePool
from citemem.stores.files.user_store import UserStore, store_error

T = TypeVar("T")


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
        self._setup = settings_file.StoreSetup(self.home, self._lessons_file)
        self._pool = UserStorePool()

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        return self._lend(scope, lambda user_store: user_store.read(scope, job))

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        return self._lend(scope, lambda user_store: user_store.write(scope, job))

    @contextmanager
    def lease(self, scope: Scope, key: str) -> Iterator[bool]:
        path = self._layout(scope.user).lock_path(key)
        with ExitStack() as lock:
            with self._as_store_errors():
                held = lock.enter_context(locks.FileLock(path, seconds=0))
            yield held

    def users(self) -> list[str]:
        folder = os.path.join(self.home, layout.USERS)
        with self._as_store_errors():
            # On Windows, an erased user's emptied index stays while another process has it open.
            keys = {
                key
                for key in atomic.listing(folder)
                if set(atomic.listing(os.path.join(folder, key))) - {layout.INDEX}
            }
            names = {
                json_files.read_one(os.path.join(folder, key, layout.USER_NAME)).get("name", key)
                for key in keys
            }
        return sorted(name for name in names if safe_names.key(name) in keys)

    def space(self, name: str) -> "FileStore":
        # Some disks take names that differ only in case for the same.
        folder = name if safe_names.key(name) == name else f"_{name}~{digest(name)}"
        space = FileStore(os.path.join(self.home, layout.SPACES, folder), layout.LESSONS)
        space._pool = self._pool
        return space

    def spaces(self) -> list[str]:
        from citemem.model.space import is_space_name

        parent = os.path.join(self.home, layout.SPACES)
        with self._as_store_errors():
            folders = [n for n in atomic.listing(parent) if os.path.isdir(os.path.join(parent, n))]
        names = {folder.removeprefix("_").partition("~")[0] for folder in folders}
        return sorted(filter(is_space_name, names))

    def problems(self, scope: Scope) -> list[Problem]:
        from citemem.stores.files.problems import problems

        whole = Scope(scope.user, every_project=True)
        return self._lend(
            scope, lambda own: own.inspect(whole, lambda db: problems(db, own.layout))
        )

    def reindex(self, scope: Scope) -> None:
        self._lend(scope, UserStore.rebuild_index)

    def close(self) -> None:
        """Frees the file handles. The next call opens them again."""
        self._pool.close()

    def _lend(self, scope: Scope, work: Callable[[UserStore], T]) -> T:
        return self._pool.lend(self.home, scope.user, self._new_user_store, work)

    def _new_user_store(self, user: str | None) -> UserStore:
        return UserStore(self._layout(user), self._setup)

    def _layout(self, user: str | None) -> Layout:
        return Layout(self.home, user, self._lessons_file)

    @contextmanager
    def _as_store_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise store_error(self.home, error) from error
