"""Where memory is kept: in a folder of plain files, or in PostgreSQL."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from citemem.errors import InvalidInput

if TYPE_CHECKING:
    from citemem.protocols.store import Store


def default_home() -> str:
    return os.environ.get("CITEMEM_HOME") or os.path.join("~", ".citemem")


def open_store(home: str, lessons_file: str | None = None) -> Store:
    if home.startswith(("postgresql://", "postgres://")):
        from citemem.stores.postgres import PostgresStore

        return PostgresStore(home)
    if not home.strip() or "://" in home or "\0" in home:
        # The rest of an address may hold a password.
        raise InvalidInput(
            f"A store is a folder or a postgresql:// URL; got {home.partition('://')[0]!r:.40}."
        )
    from citemem.stores.files.store import FileStore

    return FileStore(home, lessons_file)
