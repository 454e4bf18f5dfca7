"""From a space's name to its store.

A space is stored as a store's owner's memory is, so it has the same files, and merges as they do.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from citemem.errors import InvalidInput
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.scope import Scope
from citemem.model.space import Shared, memory_of, space_name
from citemem.protocols.store import StoreWithSpaces
from citemem.scoped_store import ScopedStore, Space
from citemem.search.run import retriever_for
from citemem.settings import Settings
from citemem.stores import open_store

_LESSONS_FILE = "memory.md"
"""A folder's own settings are not followed: a repository's could point at any file."""


def with_spaces(store: ScopedStore) -> ScopedStore:
    """The store, beside the spaces of its `shared` setting. None of them is opened yet."""
    if store.space_name:
        raise InvalidInput(f"{store.space_name} is a space, so it reads no others.")
    return replace(store, spaces=tuple(_space(store, each) for each in store.settings.shared))


def named(store: ScopedStore, name: str) -> Space:
    """The space of that name in the `shared` setting, or else the one within the store."""
    listed = next((space for space in store.spaces if space.name == name), None)
    return listed or within(store, name)


def name_of(store: ScopedStore, given: object) -> str:
    """The name of a space that is given by its name, or as a `Memory`."""
    if not (memory := memory_of(given)):
        return space_name(given)
    for each in store.settings.shared:
        if each.place is memory:
            return each.name
    if memory._store.space_name and memory._home._store.backend is store.backend:
        return str(memory.name)
    raise InvalidInput(f"{memory!r} is not one of this memory's spaces. List it in `shared`.")


def within(store: ScopedStore, name: str) -> Space:
    return _space(store, Shared(space_name(name)))


def view(store: ScopedStore, space: Space) -> ScopedStore:
    """The space's own store, under the settings of the view that asks for it."""
    return replace(space.store, settings=_settings_for_space(store.settings))


def names(store: ScopedStore) -> list[str]:
    """Those of the `shared` setting, and those that the store holds."""
    return sorted({*(space.name for space in store.spaces), *names_within(store)})


def names_within(store: ScopedStore) -> list[str]:
    return store.backend.spaces() if isinstance(store.backend, StoreWithSpaces) else []


def _space(store: ScopedStore, shared: Shared) -> Space:
    place = shared.place if isinstance(shared.place, str) else None
    return Space(shared.name, partial(_open, store, shared), place)


def _open(store: ScopedStore, shared: Shared) -> ScopedStore:
    scope = Scope()
    if isinstance(shared.place, str):
        backend = open_store(shared.place, _LESSONS_FILE)
    elif shared.place is not None:
        backend, scope = shared.place._store.backend, shared.place._store.scope
    elif isinstance(store.backend, StoreWithSpaces):
        backend = store.backend.space(shared.name)
    else:
        raise InvalidInput("This store cannot hold a space. Name a folder or a Memory for it.")
    settings = _settings_for_space(store.settings)
    is_same = settings.retriever == store.settings.retriever
    retriever = store.retriever if is_same else retriever_for(settings)
    return ScopedStore(backend, scope, settings, retriever, space_name=shared.name)


def _settings_for_space(own: Settings) -> Settings:
    kinds = tuple(kind for kind in own.kinds if kind in ENTRY_KINDS) or ENTRY_KINDS
    # A program's own retriever may keep an index by user, and would take a space for the owner.
    retriever = own.retriever if isinstance(own.retriever, str) else None
    return replace(
        own, kinds=kinds, retriever=retriever, shared=(), max_entries=None, keep_days=None
    )
