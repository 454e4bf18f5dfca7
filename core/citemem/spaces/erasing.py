"""Where erasure meets spaces: what an author leaves in one, and what its readers were shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.entries import erasure
from citemem.model import validation
from citemem.model.scope import Scope
from citemem.spaces.publishing import published

if TYPE_CHECKING:
    from citemem.model.json_object import Json
    from citemem.protocols.store import Changes, Reader, Store
    from citemem.scoped_store import ScopedStore


def erase(store: ScopedStore, id: str) -> erasure.Erased:
    store.refuse_shared(validation.name("id", id))
    copies = published(store, id)
    return replace(erasure.erase(store, id), published=copies)


def erase_user(store: ScopedStore) -> erasure.Erased:
    copies = published(store)
    return replace(erasure.erase_user(store), published=copies)


def clear_shown(home: Store, is_erased: Callable[[str], bool]) -> None:
    """Drops each record that shows such an id. Its session's requests are then built anew."""

    def rewrite(records: list[Json]) -> list[Json]:
        ids = (shown[0] for record in records for shown in record.get("entries", {}).values())
        return [{"kind": "erased"}] if any(map(is_erased, ids)) else records

    def job(reader: Reader, changes: Changes) -> None:
        changes.rewrite_shown = rewrite

    for user in [None, *home.users()]:
        home.write(Scope(user), job)
