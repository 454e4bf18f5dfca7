"""Where erasure meets spaces: what an author leaves in one, and what its readers were shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.entries import erasure, forgetting
from citemem.errors import NotFound
from citemem.model import validation
from citemem.model.scope import Scope
from citemem.spaces import opening
from citemem.spaces.publishing import Publication, ids_of_copies, publications

if TYPE_CHECKING:
    from citemem.model.json_object import Json
    from citemem.protocols.store import Changes, Reader, Store
    from citemem.scoped_store import ScopedStore


def erase(store: ScopedStore, id: str) -> erasure.Erased:
    store.refuse_shared(validation.name("id", id))
    listed = store.whole_user().read(lambda reader: _publications_of(reader, id))
    copies = ids_of_copies(store, listed, opening.names(store)) if listed else []
    return replace(erasure.erase(store, id), published=copies)


def erase_user(store: ScopedStore) -> erasure.Erased:
    known = opening.names(store)  # first, since a failure after the erasure would lose the report
    listed: list[Publication] = []

    def last_read(reader: Reader) -> None:
        listed[:] = publications(reader)

    erased = erasure.erase_user(store, last_read)
    return replace(erased, published=ids_of_copies(store, listed, known))


def _publications_of(reader: Reader, id: str) -> list[Publication]:
    if not (every := publications(reader)):
        return []
    try:
        sources = {revision.identity for revision in forgetting.revisions(reader, id)}
    except NotFound:
        return []
    return [each for each in every if each.source in sources]


def clear_shown(home: Store, is_erased: Callable[[str], bool]) -> None:
    """Drops each record that shows such an id. Its session's requests are then built anew."""

    def rewrite(records: list[Json]) -> list[Json]:
        ids = (shown[0] for record in records for shown in record.get("entries", {}).values())
        return [{"kind": "erased"}] if any(map(is_erased, ids)) else records

    def job(reader: Reader, changes: Changes) -> None:
        changes.rewrite_shown = rewrite

    for user in [None, *home.users()]:
        home.write(Scope(user), job)
