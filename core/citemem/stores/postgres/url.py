"""Reading a `postgresql://` URL, and describing failures without its password."""

import os
import re
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from citemem.errors import InvalidInput, StoreError
from citemem.text.measure import one_line

# With a bare "@" or "/" in the password, libpq takes its rest for a host, and prints that.
_URL = re.compile(r"(postgres(?:ql)?://(?:[^@/\0]*@)?[^@?\0]*)(?:\?([^\0]*))?")
_SCHEMA = re.compile(r"[a-z_][a-z0-9_]{0,62}")
_DEFAULTS = {
    "fallback_application_name": "citemem",
    # A server that vanishes without a word is noticed in about half a minute.
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_CONNECT_SECONDS = "4"


class Address:
    """libpq's URL, with one more parameter: `schema`."""

    def __init__(self, url: str) -> None:
        match = _URL.fullmatch(url.strip())
        pairs = match[2].split("&") if match and match[2] else []
        schemas = [pair.removeprefix("schema=") for pair in pairs if pair.startswith("schema=")]
        query = "&".join(pair for pair in pairs if not pair.startswith("schema="))
        given = None
        with suppress(psycopg.Error, ValueError):  # their messages quote the URL
            given = conninfo_to_dict(f"{match[1]}?{query}") if match else None
        if given is None or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
            raise InvalidInput(
                "The PostgreSQL URL cannot be read. Write postgresql://user:password@host:port/"
                "database, with only libpq's parameters and schema=. In a password, write @ as "
                "%40, / as %2F, % as %25 and a space as %20."
            )
        self.schema = schemas[-1] if schemas else "citemem"
        if not _SCHEMA.fullmatch(self.schema):
            raise InvalidInput(
                "The URL's schema must be 1 to 63 of a-z, 0-9 and _, no digit first."
            )
        timeout = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS}
        self.options: dict[str, Any] = _DEFAULTS | timeout | given | {"client_encoding": "UTF8"}

    def __str__(self) -> str:
        server = ":".join(self.options[key] for key in ("host", "port") if key in self.options)
        return f"PostgreSQL at {server or 'its default socket'}"

    def failure(self, error: psycopg.Error, consequence: str = "") -> StoreError:
        """Raise it outside the `except` block: psycopg's errors carry the password in `pgconn`."""
        # The detail of a server's message can quote a whole row.
        cause = one_line(error.diag.message_primary or str(error)).rstrip(".")
        return StoreError(f"{self} failed: {cause}. {consequence}".strip())
