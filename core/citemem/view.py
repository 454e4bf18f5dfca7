"""The part of `Memory` that says which store, whose memory, which project and which settings."""

from __future__ import annotations

import os
from copy import copy
from dataclasses import replace
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self

from citemem import stores
from citemem.model.scope import Scope
from citemem.protocols.store import Store
from citemem.runtime.state import RuntimeState
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.search.run import meanings, retriever_for
from citemem.settings import Settings

if TYPE_CHECKING:
    from citemem.scoping.projects import Directory
    from citemem.scoping.renames import Rename


class View:
    """Opens and closes a store, and makes cheap copies of itself that see it otherwise."""

    def __init__(
        self,
        home: str | os.PathLike[str] | Store | None = None,
        *,
        user: str | None = None,
        project: str | None = None,
        single_user: bool = False,
        **settings: Any,
    ) -> None:
        """`home` is a folder, a PostgreSQL URL or a `Store`.

        By default it is $CITEMEM_HOME, or else ~/.citemem.
        """
        given = Settings.of(settings)  # a wrong setting is refused before the store is touched
        store = stores.open_store(home, settings.get("lessons_file"))
        stored = Settings.of(store.settings, where=store.settings_source)
        chosen = replace(stored, **{name: getattr(given, name) for name in settings})
        own = Scope(
            None if user is None else label("user", user),
            None if project is None else label("project", project),
        )
        self._store = _beside_spaces(ScopedStore(store, own, chosen, retriever_for(chosen)))
        self.single_user = single_user
        self._runtime = RuntimeState()

    @property
    def user(self) -> str | None:
        return self._store.scope.user

    @property
    def project(self) -> str | None:
        return self._store.scope.project

    @property
    def space_name(self) -> str | None:
        """Which shared space this is, if `space` returned it."""
        return self._store.space_name

    @property
    def settings(self) -> Settings:
        return self._store.settings

    def scoped(
        self, *, user: str | EllipsisType = ..., project: str | EllipsisType | None = ...
    ) -> Self:
        """A cheap view on the same store, for another user or project."""
        own = self._store.scope
        if user is not ...:
            own = replace(own, user=label("user", user))
        if project is not ...:
            name = None if project is None else label("project", project)
            own = Scope(own.user, name, upkeep=own.upkeep)
        return self._with(own)

    def in_directory(self, directory: str | os.PathLike[str], *, remote: str | None = None) -> Self:
        """A view whose project is the directory's repository. `remote`: its URL, if it is gone."""
        from citemem.scoping.projects import Directory

        return self._in(Directory.at(directory), remote)

    @property
    def sees_all_projects(self) -> bool:
        return self._store.scope.every_project

    def all_projects(self) -> Self:
        """A view that sees every project of the user. What it writes goes to its own project."""
        return self._with(replace(self._store.scope, every_project=True))

    def holding(self, id: str) -> Self:
        """From `all_projects()`, the view in which this id means the one entry that has it."""
        if not self.sees_all_projects:
            return self
        from citemem.entries.lookup import project_holding

        project = self._store.read(lambda reader: project_holding(reader, id))
        return self.scoped(project=project).all_projects()

    def browsing(self) -> Self:
        """A view whose reads change nothing: `keep_days` drops no message because of them."""
        return self._with(replace(self._store.scope, upkeep=False))

    def with_settings(self, /, **settings: Any) -> Self:
        """A view with other budgets, kinds, tools or search settings."""
        other, chosen = copy(self), Settings.of({**vars(self.settings), **settings})
        other._store = replace(self._store, settings=chosen)
        if settings.keys() & {"retriever", "embedder"}:
            other._store = replace(other._store, retriever=retriever_for(chosen))
        if settings.keys() & {"retriever", "embedder", "kinds", "shared"}:
            other._store = _beside_spaces(other._store)
        return other

    def close(self) -> None:
        """Stops distilling and frees the store's files or connections, for every view on it."""
        if embedding := meanings(self._store):
            embedding.stop()
        self._runtime.close()
        for space in self._store.spaces:
            space.close()
        self._store.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _apply_retention(self) -> ScopedStore:
        """The view, after dropping what `keep_days` says is too old."""
        if self._store.scope.upkeep:
            self._runtime.sweep(self._store)
        return self._store

    def _in(self, directory: Directory, remote: str | None = None) -> Self:
        from citemem.scoping.projects import of_directory

        store = self._store
        if not store.scope.project_is_known:
            store = replace(store, scope=replace(store.scope, project_is_known=True))
        return self._with(of_directory(store, directory, remote, _follow_renames))

    def _with(self, own: Scope) -> Self:
        other = copy(self)
        other._store = replace(self._store, scope=own)
        return other


def _follow_renames(store: ScopedStore, pending: list[Rename]) -> None:
    from citemem.entries.moving import follow

    follow(store, pending)


def _beside_spaces(store: ScopedStore) -> ScopedStore:
    if not store.settings.shared:
        return replace(store, spaces=()) if store.spaces else store
    from citemem.spaces.opening import with_spaces

    return with_spaces(store)
