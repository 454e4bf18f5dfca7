"""Leases: rows that expire unless their holder keeps renewing them.

A session's advisory lock would not survive a pooler or a restart, and a transaction's would pin a
connection for as long as a model runs.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from citemem.errors import StoreError
from citemem.stores.postgres import encoding
from citemem.stores.postgres.transaction import OWN, Row

SECONDS = 10.0
"""How long a lease outlives a holder that was killed."""
_UNTIL = "clock_timestamp() + %(seconds)s * interval '1 second'"
_HELD = f"{OWN} AND key = %(key)s::uuid AND holder = %(holder)s::uuid"
_TAKE = (
    f"INSERT INTO leases VALUES (%(owner)s::uuid, %(key)s::uuid, %(holder)s::uuid, {_UNTIL})"
    " ON CONFLICT(owner, key) DO UPDATE SET holder = excluded.holder, expires = excluded.expires"
    " WHERE leases.expires < clock_timestamp() OR leases.holder = excluded.holder RETURNING true"
)
_RENEW = f"UPDATE leases SET expires = {_UNTIL} WHERE {_HELD} RETURNING true"
_RELEASE = f"DELETE FROM leases WHERE {_HELD} RETURNING true"


@contextmanager
def lease(run: Callable[..., list[Row]], key: str) -> Iterator[bool]:
    """`run` commits one statement for the user."""
    values = {"key": encoding.hashed(key), "holder": os.urandom(16).hex(), "seconds": SECONDS}
    if not run(_TAKE, **values):
        yield False
        return
    done = threading.Event()

    def attempt(sql: str) -> None:
        try:
            run(sql, **values)
        except StoreError as error:
            logging.getLogger("citemem").warning("A lease is left to expire: %s", error)

    def renew() -> None:
        while not done.wait(SECONDS / 5):
            attempt(_RENEW)

    renewer = threading.Thread(target=renew, name="citemem-lease", daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        done.set()
        renewer.join()
        attempt(_RELEASE)
