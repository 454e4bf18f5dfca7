"""Where memory is kept: in a folder of plain files, or in PostgreSQL."""

import os

from citemem.errors import InvalidInput
from citemem.protocols.store import Store


def open_store(
    home: str | os.PathLike[str] | Store | None = None, lessons_file: str | None = None
) -> Store:
    """The store at a folder or URL; by default $CITEMEM_HOME, or else ~/.citemem."""
    if home is None:
        home = os.environ.get("CITEMEM_HOME") or os.path.join("~", ".citemem")
    if isinstance(home, str | os.PathLike):
        return _open(os.fspath(home), lessons_file)
    if not isinstance(home, Store):
        raise InvalidInput(f"A store is a folder, a URL or a Store; got {type(home).__name__}.")
    return home


def _open(home: str, lessons_file: str | None) -> Store:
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
