"""The log of names that have come to mean another project: by a rename, a merge or a new remote.

Git carries the log between the clones of a store, but not their transcripts, nor what each knows
of its repositories. So each clone notes which renames it has applied to those.
"""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from citemem.model.ids import digest

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader


class Rename(NamedTuple):
    at: str
    old: str
    new: str

    @property
    def key(self) -> str:
        return digest(*self)


def record(changes: Changes, old: str, new: str) -> None:
    """Logs a rename that this clone is making."""
    rename = Rename(datetime.now(UTC).isoformat(timespec="microseconds"), old, new)
    changes.state["renames", rename.key] = rename._asdict()
    mark_applied(changes, rename)


def mark_applied(changes: Changes, rename: Rename) -> None:
    changes.state["projects", rename.key] = {"applied": True}


def pending(reader: Reader) -> list[Rename]:
    """Those that other clones made, and this one has yet to apply, oldest first."""
    logged = (
        [each.get(name) for name in Rename._fields] for each in reader.state("renames").values()
    )
    whole = (Rename(*map(str, fields)) for fields in logged if all(fields))
    return sorted(each for each in whole if not reader.state("projects", each.key))
