"""Reading entries and messages back from their rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Entry, Hit
from citemem.model.message import Message
from citemem.stores.postgres import encoding
from citemem.stores.postgres.encoding import SEQ_MASK
from citemem.stores.postgres.transaction import OWN, Row, Transaction, each
from citemem.stores.rows import read_message

MESSAGE = "key, session, role, at, name, given_id, project, turn, hidden, marks, details, text"
NUMBER = f"(SELECT number FROM sessions WHERE {OWN} AND session = %(session)s::uuid LIMIT 1)"
_FIRST = f"({NUMBER} << {SEQ_BITS})"
IN_SPAN = f"key BETWEEN {_FIRST} + %(start)s::integer AND {_FIRST} + %(end)s::integer"
"""The condition that a message is in a `span`."""


def span(session: str, start: int = 0, end: int | None = None) -> dict[str, str]:
    first = min(max(start, 0), SEQ_MASK + 1)
    last = SEQ_MASK if end is None else min(max(end, -1), SEQ_MASK)
    return {"session": encoding.hashed(session), "start": str(first), "end": str(last)}


def messages(rows: Iterable[Row]) -> dict[int, Message]:
    """From rows of `MESSAGE`."""
    found = {}
    for key, *stored in rows:
        values: list[Any] = [each.decode() if type(each) is bytes else each for each in stored]
        found[key] = read_message(values[0], key & SEQ_MASK, *values[1:])
    return found


def entries(rows: Collection[Row]) -> dict[int, Entry]:
    """From rows that start with a number and the JSON."""
    if not rows:
        return {}
    return {row[0]: Entry.from_json(row[1]) for row in rows}


def hits(tx: Transaction, keys: Collection[int]) -> dict[int, Hit]:
    found: dict[int, Hit] = {}
    if wanted := [key for key in keys if key & SEQ_MASK]:
        sql = each("messages", MESSAGE, "key", "bigint")
        found.update(messages(tx.rows(sql, each=encoding.array(wanted))))
    if wanted := [key for key in keys if not key & SEQ_MASK]:
        sql = each("entries", "key, json", "key", "bigint")
        found.update(entries(tx.rows(sql, each=encoding.array(wanted))))
    return found
