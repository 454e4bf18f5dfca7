"""Reading a PostgreSQL address, and describing failures without its password."""

import os
import re
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from citemem.errors import InvalidInput, StoreError
from citemem.text.measure import one_line

# SQLAlchemy's URLs also name a driver.
_SCHEME = re.compile(r"^postgres(ql)?(\+\w+)?://", re.IGNORECASE)
# A ";" is another driver's separator. libpq would take what follows for the host, and print it.
_PAIR = re.compile(r"(\w+)\s*=\s*('(?:[^'\\\0]|\\.)*'|(?:(?!;\s*\w+\s*=)[^\s\\\0]|\\.)*)(?:\s+|$)")
# With a bare "@" or "/" in the password, libpq takes its rest for a host, and prints that.
_URL = re.compile(r"(postgresql://(?:[^@/\0]*@)?[^@?\0]*)(?:\?([^\0]*))?")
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
    """libpq's URL or `key=value` string, with one more parameter: `schema`."""

    def __init__(self, address: str) -> None:
        address = _SCHEME.sub("postgresql://", address.strip())
        split = _split_url if address.startswith("postgresql://") else _split_pairs
        for_libpq, schemas = split(address)
        given = None
        with suppress(psycopg.Error, ValueError):  # their messages quote the address
            given = conninfo_to_dict(for_libpq) if for_libpq else None
        if given is None or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
            raise InvalidInput(
                "The PostgreSQL address cannot be read. Write postgresql://user:password@host:port/"
                "database, or host=… dbname=…, with only libpq's parameters and schema=. In a "
                "URL's password, write @ as %40, / as %2F, % as %25 and a space as %20."
            )
        self.schema = schemas[-1] if schemas else "citemem"
        if not _SCHEMA.fullmatch(self.schema):
            raise InvalidInput("The schema must be 1 to 63 of a-z, 0-9 and _, no digit first.")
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


def _split_url(url: str) -> tuple[str, list[str]]:
    """The URL without its schemas, or nothing if it cannot be read; and the schemas."""
    if not (match := _URL.fullmatch(url)):
        return "", []
    pairs = match[2].split("&") if match[2] else []
    schemas = [pair.removeprefix("schema=") for pair in pairs if pair.startswith("schema=")]
    query = "&".join(pair for pair in pairs if not pair.startswith("schema="))
    return f"{match[1]}?{query}", schemas


def _split_pairs(text: str) -> tuple[str, list[str]]:
    """The same for `key=value` pairs."""
    pairs = list(_PAIR.finditer(text))
    if "".join(pair[0] for pair in pairs) != text:
        return "", []
    schemas = [pair[2].strip("'") for pair in pairs if pair[1] == "schema"]
    return "".join(pair[0] for pair in pairs if pair[1] != "schema"), schemas
