"""Saving a fact: finding the one that it restates, and making room for a new one."""

from __future__ import annotations

import os
from typing import Any

from citemem.entries import siblings
from citemem.entries.revisions import (
    Basis,
    create,
    end,
    first_wording,
    joined_wording,
    project_for,
    restate,
    revise,
)
from citemem.index.claims import content_words, is_negated, related, shared_words
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.ids import entry_key
from citemem.model.metadata import checked_metadata
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.text.measure import canonical


def save(
    store: ScopedStore,
    reader: Reader,
    changes: Changes,
    fields: dict[str, Any],
    basis: Basis,
    scope: object,
) -> Entry:
    """A new fact, or the next revision of the one that it restates."""
    project = project_for(store, "fact", scope)
    if old := _same_fact(reader, project, fields["text"], basis):
        added = fields.get("metadata")
        metadata = checked_metadata(old.metadata | added) if added else old.metadata
        if not old.confirmed:  # confirming the words does not confirm the tags that came with them
            return revise(reader, changes, old, basis, **(fields | {"metadata": metadata}))
        if not basis.confirmed:
            return old
        changed = _restated_fields(old, fields, basis)
        return restate(reader, changes, old, basis, **changed, metadata=metadata)
    while True:
        id = os.urandom(4).hex()
        if not reader.entry(id) and not reader.links([entry_key("fact", id)]):
            break
    _make_room(store, reader, changes, project, basis)
    return create(reader, changes, basis, kind="fact", id=id, project=project, **fields)


def _restated_fields(old: Entry, fields: dict[str, Any], basis: Basis) -> dict[str, Any]:
    """Saying a fact again adds to it. With no new expiry, it keeps one that is still to come."""
    changed: dict[str, Any] = {"tags": validation.distinct([*old.tags, *fields["tags"]])}
    if canonical(old.text) == canonical(fields["text"]):
        changed["text"] = fields["text"]
    expires = fields.get("expires")
    if expires or ("expires" in fields and old.expired):
        changed["expires"] = expires
    if old.verbatim:
        changed["wording"] = joined_wording(old.wording, basis.wording)
        if basis.wording and not related(first_wording(basis), first_wording(old)):
            changed["expires"] = old.expires and expires and max(old.expires, expires)
    return changed


def _same_fact(reader: Reader, project: str | None, text: str, basis: Basis) -> Entry | None:
    """The fact that has this text, or else one that a model put in the same words."""
    found = reader.restated(text)
    if basis.standing == "verbatim":
        meant = canonical(first_wording(basis))
        found += [
            fact
            for fact in reader.entries(["fact"], containing=meant, limit=20)
            if meant in (canonical(fact.text), canonical(first_wording(fact)))
            if not fact.confirmed or _agree(fact.text, text)
        ]
    own = {fact.id: fact for fact in found if fact.project == project}
    wording = basis.wording if basis.standing == "verbatim" else ""
    return siblings.with_claim(wording, list(own.values()))


def _agree(text: str, other: str) -> bool:
    shared, words = shared_words(text, other), content_words(text)
    return 2 * len(shared) > len(words) and is_negated(text) == is_negated(other)


def _make_room(
    store: ScopedStore, reader: Reader, changes: Changes, project: str | None, basis: Basis
) -> None:
    limit = store.settings.max_entries
    if limit is not None and reader.count(["fact"]) >= limit:
        facts = [fact for fact in reader.entries(["fact"]) if fact.project == project]
        facts.sort(key=lambda fact: (fact.expired, not fact.confirmed, -fact.weight))
        for fact in facts[limit - 1 :]:
            if basis.confirmed or not fact.confirmed:  # a page cannot push out the user's facts
                end(changes, fact, "evicted")
