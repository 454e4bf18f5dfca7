"""A person's changes to an entry: editing it, and confirming it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from citemem import clock
from citemem.entries.revisions import end, find, put, revise, turn_basis
from citemem.errors import Conflict, InvalidInput
from citemem.model.entry import HEADINGS, Entry
from citemem.model.fields import checked_fields, field_texts
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore


def update(
    store: ScopedStore, id: str, fields: Mapping[str, Any], session: str | None, version: str | None
) -> Entry:
    """Only rewriting the line that the profile shows confirms an entry."""
    if not fields:
        raise InvalidInput("Name a field to change, such as text=.")
    if store.settings.redact:  # a form sends every field, and what is stored was redacted already
        stored = store.read(lambda reader: find(store, reader, id))
        shown = field_texts(stored)
        new = {k: v for k, v in fields.items() if v not in (shown.get(k), getattr(stored, k, None))}
        fields = {**fields, **store.settings.redact.fields(new)}

    def job(reader: Reader, changes: Changes) -> Entry:
        old, basis = _unchanged(store, reader, id, version), turn_basis(reader, session)
        checked = checked_fields(old.kind, store.settings.timezone, **fields)
        edits = {name: value for name, value in checked.items() if value != getattr(old, name)}
        kept = {name: checked.get(name, getattr(old, name)) for name in ("expires", "metadata")}
        if heading := edits.get(HEADINGS[old.kind]):
            if old.text == old.heading:  # a note of one line
                edits.setdefault("text", heading)
            if not old.confirmed:  # these came with the words that are gone
                edits.setdefault("tags", [])
                kept["expires"] = checked.get("expires")
        else:
            basis = basis._replace(standing=old.standing, wording=old.wording)
            if "text" not in edits:  # the claim keeps its date
                basis = basis._replace(said=old.as_of if edits else old.said)
        return revise(reader, changes, old, basis, **(kept | edits))

    return store.write(job)


def confirm(store: ScopedStore, id: str, version: str | None) -> Entry:
    def job(reader: Reader, changes: Changes) -> Entry:
        old = _unchanged(store, reader, id, version)
        if old.confirmed:
            return old
        end(changes, old, "revised")
        new = replace(old, confirmed=True, learned=False, said=old.as_of)
        return put(reader, changes, replace(new, rev=old.rev + 1, updated=clock.now()))

    return store.write(job)


def _unchanged(store: ScopedStore, reader: Reader, id: str, version: str | None) -> Entry:
    entry = find(store, reader, id)
    if version not in (None, entry.version):
        raise Conflict(f"{id} changed after you read it, so your edit was not applied.")
    return entry
