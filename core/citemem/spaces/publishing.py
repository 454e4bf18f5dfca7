"""Copying an entry into a space, without anything that leads back to its author.

Only the author's own memory records which copies are theirs, in the state table `published`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from citemem import clock
from citemem.entries import erasure, revisions
from citemem.errors import InvalidInput, NotFound
from citemem.model.entry import Entry
from citemem.model.fields import checked_fields
from citemem.model.ids import digest
from citemem.spaces import opening, readers
from citemem.spaces.shareable import shareable

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore


class Publication(NamedTuple):
    space: str
    source: str
    """The `identity` of the author's entry. Empty if the space already had the fact."""
    copy: str
    """That of the copy, whose id can change in a merge."""
    kind: str
    id: str = ""
    """The copy's id, once it has one."""

    def record(self, changes: Changes) -> None:
        changes.state["published", digest(self.source, self.copy, size=12)] = self._asdict()

    def current(self, reader: Reader) -> Entry | None:
        """Within a read of the space: the copy, unless it was forgotten or erased."""
        if (entry := reader.entry(self.id)) and entry.identity == self.copy:
            return entry
        return next((e for e in reader.entries([self.kind]) if e.identity == self.copy), None)

    def ids(self, reader: Reader) -> list[str]:
        """The copy's id, if the space has its text, as it still does of a forgotten one."""
        if entry := self.current(reader):
            return [entry.id]
        return [each.id for each in reader.history() if each.identity == self.copy][-1:]


def publish(store: ScopedStore, id: str, named: object, given: Mapping[str, Any]) -> Entry:
    """`given` has fields to use in place of the entry's own. Publishing again replaces the copy."""
    to = opening.name_of(store, named)
    space, given = _destination(store, to), store.settings.redact.fields(given)

    def prepare(reader: Reader) -> tuple[Entry, dict[str, Any], list[Publication]]:
        entry = revisions.find(store, reader, id)
        earlier = [p for p in publications(reader) if (p.space, p.source) == (to, entry.identity)]
        chosen = checked_fields(entry.kind, store.settings.timezone, **given)
        return entry, shareable(reader, entry, chosen), earlier

    def record(publication: Publication) -> None:
        def job(reader: Reader, changes: Changes) -> None:
            revisions.find(store, reader, id)  # the author may have been erased meanwhile
            publication.record(changes)

        store.write(job)

    entry, fields, earlier = store.read(prepare)
    is_reworded = "text" in given
    basis = revisions.Basis(
        standing="learned" if entry.learned and not is_reworded else "confirmed"
    )
    old = space.read(lambda reader: next(filter(None, (p.current(reader) for p in earlier)), None))
    if not old and entry.kind == "fact" and (same := space.read(partial(_same_fact, fields))):
        record(Publication(to, "", same.identity, same.kind, same.id))
        return same.shared_from(to)
    copy = old.identity if old else os.urandom(8).hex()
    publication = Publication(to, entry.identity, copy, entry.kind, old.id if old else "")

    def write(reader: Reader, changes: Changes) -> Entry:
        current = old and publication.current(reader)
        if current and not _loses_words(current, fields):
            return revisions.revise(reader, changes, current, basis, **fields)
        if not current:
            id = _free_id(reader, changes, entry, keeps_name=not is_reworded)
            return revisions.create(
                reader, changes, basis, kind=entry.kind, id=id, uid=copy, **fields
            )
        # The old words may be why it is published again, so they go as in an erasure.
        changes.erased_ids.append(current.id)
        changes.rewrite_history = lambda each: None if each.identity == copy else each
        new = replace(current, **fields, **basis.fields, rev=current.rev + 1, updated=clock.now())
        if is_reworded and entry.kind == "note" and current.id.startswith(entry.id):
            changes.remove.append(current)
            new = replace(new, id=_free_id(reader, changes, entry, keeps_name=False))
        space.reporter().saves([new.shared_from(to)])  # an erasure reports none itself
        return revisions.put(reader, changes, new)

    record(publication)  # first, so that a crash leaves no copy that is not on record
    made = space.write(write)
    if old and _loses_words(old, fields):
        readers.clear_shown(store.backend, lambda shown: shown == f"{to}/{old.id}")
    if made.id != publication.id:
        try:
            record(publication._replace(id=made.id))
        except NotFound:
            if not old:  # the author's erasure could not report this copy, so it must not stay
                erasure.erase(space, made.id)
            raise
    return made.shared_from(to)


def ids_of_copies(store: ScopedStore, listed: list[Publication], known: list[str]) -> list[str]:
    """The ids of those that are still in a space. `known` has the names of the store's spaces."""
    found = []
    for each in listed:
        space = opening.named(store, each.space) if each.space in known else None
        ids = space.read(store, each.ids) if space else None
        # A space that is out of reach may still have it.
        found += [f"{each.space}/{id}" for id in ([each.id or "?"] if ids is None else ids)]
    return sorted(set(found))


def publications(reader: Reader) -> list[Publication]:
    records = reader.state("published").values()
    return [Publication(**each) for each in records if each.keys() == {*Publication._fields}]


def _destination(store: ScopedStore, name: str) -> ScopedStore:
    """A misspelt name would make a space that nobody reads."""
    space = opening.named(store, name)
    if store.spaces and space not in store.spaces and name not in (known := opening.names(store)):
        raise InvalidInput(f"There is no space {name}, only: {', '.join(known)}.")
    return opening.view(store, space)


def _same_fact(fields: Mapping[str, Any], reader: Reader) -> Entry | None:
    """Someone else's, which stays as it is, whatever this author publishes later."""
    facts = reader.restated(fields["text"])
    return next((f for f in facts if f.confirmed and f.expires == fields["expires"]), None)


def _loses_words(copy: Entry, fields: Mapping[str, Any]) -> bool:
    worded = fields.keys() & {"text", "title", "description", "tags", "keywords"}
    return any(getattr(copy, name) != fields[name] for name in worded)


def _free_id(reader: Reader, changes: Changes, entry: Entry, *, keeps_name: bool) -> str:
    if entry.kind == "lesson":
        return revisions.next_lesson_id(reader, changes)
    if entry.kind == "note" and keeps_name:
        ids = (f"{entry.id}-{number}" if number > 1 else entry.id for number in count(1))
    else:
        ids = (os.urandom(4).hex() for _ in count())
    return next(id for id in ids if not reader.entry(id) and not reader.history(id))
