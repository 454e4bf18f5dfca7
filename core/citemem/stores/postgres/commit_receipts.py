"""Telling whether a commit that got no answer was made.

Each write leaves a row to look for. Asking for the status of its transaction id would not do:
after a crash, the server can give the same id to another transaction.
"""

import os
from datetime import datetime, timedelta
from typing import NamedTuple

from citemem.errors import StoreError
from citemem.stores.postgres.transaction import OWN, Transaction

_KEPT = timedelta(minutes=30)


class Receipt(NamedTuple):
    at: datetime
    token: str


def issue(tx: Transaction) -> Receipt:
    receipt = Receipt(tx.began, os.urandom(16).hex())
    tx.queue(
        f"WITH expired AS (DELETE FROM receipts WHERE {OWN} AND at < %(before)s)"
        " INSERT INTO receipts VALUES (%(owner)s::uuid, %(at)s, %(token)s::uuid)",
        before=tx.began - _KEPT,
        **receipt._asdict(),
    )
    return receipt


def committed(tx: Transaction, receipt: Receipt) -> bool:
    """`tx` holds the user's lock, so the earlier transaction has ended one way or the other."""
    sql = f"SELECT true FROM receipts WHERE {OWN} AND at = %(at)s AND token = %(token)s::uuid"
    found = bool(tx.rows(sql, **receipt._asdict()))
    if not found and tx.began - receipt.at > _KEPT / 2:
        raise StoreError("PostgreSQL was lost too long ago to tell whether the write was made.")
    return found
