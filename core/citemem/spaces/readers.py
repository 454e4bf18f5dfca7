"""Taking a space's text out of the records of what its readers were shown."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from citemem.model.scope import Scope

if TYPE_CHECKING:
    from citemem.model.json_object import Json
    from citemem.protocols.store import Changes, Reader, Store


def clear_shown(home: Store, is_erased: Callable[[str], bool]) -> None:
    """Drops each record that shows such an id. Its session's requests are then built anew."""

    def rewrite(records: list[Json]) -> list[Json]:
        ids = (shown[0] for record in records for shown in record.get("entries", {}).values())
        return [{"kind": "erased"}] if any(map(is_erased, ids)) else records

    def job(reader: Reader, changes: Changes) -> None:
        changes.rewrite_shown = rewrite

    for user in [None, *home.users()]:
        home.write(Scope(user), job)
