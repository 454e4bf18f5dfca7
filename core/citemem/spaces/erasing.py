"""Erasing, and telling what went: the copies that stay in spaces, and the event."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.entries import erasure, namesakes
from citemem.model import validation
from citemem.model.kinds import ENTRY_KINDS
from citemem.reporting import id_in_events
from citemem.spaces import opening
from citemem.spaces.publishing import Publication, ids_of_copies, publications

if TYPE_CHECKING:
    from citemem.model.entry import Entry
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore


def erase(store: ScopedStore, id: str) -> erasure.Erased:
    store.refuse_shared(validation.name("id", id))
    report = store.reporter()

    def job(reader: Reader) -> tuple[list[Entry], list[Publication]]:
        if not (every := publications(reader)) and store.settings.on_event is None:
            return [], []
        known = [*reader.history(), *reader.entries(ENTRY_KINDS)]
        going = namesakes.revisions_meant(id, store.scope, known)
        sources = {revision.identity for revision in going}
        return going, [each for each in every if each.source in sources]

    going, listed = store.whole_user().read(job)
    copies = ids_of_copies(store, listed, opening.names(store)) if listed else []
    erased = erasure.erase(store, id)
    ids = {id_in_events(store.as_shared(entry)) for entry in going}
    refs = [id] if "#" in id else []  # any other id may be a note's name, which is text
    report.removal("erase", sorted(ids) or refs, erased.entries, erased.messages)
    return replace(erased, published=copies)


def erase_session(store: ScopedStore, session: str) -> erasure.Erased:
    report = store.reporter(session)
    erased = erasure.erase_session(store, session)
    report.removal("erase_session", [], erased.entries, erased.messages)
    return erased


def erase_user(store: ScopedStore) -> erasure.Erased:
    report = store.reporter()
    known = opening.names(store)  # first, since a failure after the erasure would lose the report
    listed: list[Publication] = []

    def last_read(reader: Reader) -> None:
        listed[:] = publications(reader)

    erased = erasure.erase_user(store, last_read)
    report.removal("erase_user", [], erased.entries, erased.messages)
    return replace(erased, published=ids_of_copies(store, listed, known))
