"""Recognising an entry that this store once held, so that an import cannot bring it back."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from citemem import clock
from citemem.model.entry import Entry
from citemem.model.ids import digest

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader

KEY = "entries"
"""Of the one record in the `tombstones` table."""


def origin(entry: Entry) -> tuple[str, str]:
    """Two hashes that are the same in every store: one survives an edit, the other a new id."""
    # An older store knows a project only by the last part of its name.
    project = entry.project and re.split(r"[/\\]", entry.project)[-1]
    creation = entry.kind, project, str(clock.micros(entry.created))
    # A time that was typed by hand, or left out, does not tell two entries apart.
    heading = None if entry.created.microsecond else entry.heading
    return digest(*creation, entry.id, heading), digest(*creation, None, entry.heading, entry.text)


def known(reader: Reader) -> set[str]:
    return set(reader.state("tombstones", KEY).get(KEY, {}).get("origins", ()))


def add(
    reader: Reader, changes: Changes, origins: Iterable[Iterable[str]], erased: Iterable[str] = ()
) -> None:
    """`erased` has the `imprint` of each revision that is erased."""
    held = reader.state("tombstones", KEY).get(KEY, {})
    given = {"origins": set[str]().union(*origins), "erased": set(erased)}
    record = {name: sorted(new.union(held.get(name, ()))) for name, new in given.items()}
    if (record := {name: hashes for name, hashes in record.items() if hashes}) != held:
        changes.state["tombstones", KEY] = record


def add_erased(reader: Reader, changes: Changes, revisions: Collection[Entry]) -> None:
    add(reader, changes, map(origin, revisions), [entry.imprint for entry in revisions])
