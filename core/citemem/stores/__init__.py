"""Where memory is kept: in a folder of plain files, or in PostgreSQL."""

import os
import re

from citemem.errors import InvalidInput
from citemem.protocols.store import Store

# A URL, even one that a `Path` has mangled, or `key=value` pairs that name a server or password.
_POSTGRES = (
    r"\s*(postgres(ql)?(\+\w+)?:[/\\]"
    r"|(\w+\s*=.*[\s;])?(host|hostaddr|dbname|service|password|pwd)\s*=)"
)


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
    # No message here quotes the whole of `home`, which may hold a password.
    if re.match(_POSTGRES, home, re.IGNORECASE):
        if os.path.isdir(home):
            raise InvalidInput(
                "The store reads as a PostgreSQL address, but there is also a folder of that "
                "name. Put ./ before it to open the folder, or move the folder to use PostgreSQL."
            )
        from citemem.stores.postgres import PostgresStore

        return PostgresStore(home)
    if not home.strip() or "://" in home or "\0" in home:
        raise InvalidInput(
            f"A store is a folder or a postgresql:// URL; got {home.partition('://')[0]!r:.40}."
        )
    from citemem.stores.files.store import FileStore

    return FileStore(home, lessons_file)
