"""Entries and messages as rows of the index, and their postings kept in step."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import Any

from citemem import limits
from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Entry, Hit
from citemem.model.message import Message
from citemem.stores.files.sqlite import postings
from citemem.stores.files.sqlite.database import transaction
from citemem.stores.links import remarked
from citemem.stores.rows import Marks, MessageRow, message_row, read_message

SEQ_MASK = (1 << SEQ_BITS) - 1
EACH = "(SELECT value FROM json_each(?))"
BATCH = 5000
_BATCH_CHARS = 4 * limits.MESSAGE_BYTES
_MESSAGES = (
    f"SELECT key, id, key & {SEQ_MASK}, role, at, name, given_id, project, turn, hidden, marks,"
    f" details, text FROM messages CROSS JOIN sessions ON number = key >> {SEQ_BITS} WHERE "
)


def span(number: int, start: int = 0, end: int | None = None) -> tuple[int, int]:
    """The first and last key of an inclusive range of a session's messages."""
    first = number << SEQ_BITS
    return first + max(start, 0), first + (SEQ_MASK if end is None else min(end, SEQ_MASK))


def next_number(db: Connection) -> int:
    db.execute("UPDATE meta SET number = number + 1")
    number: int = db.execute("SELECT number FROM meta").fetchone()[0]
    return number


def session_number(db: Connection, session: str) -> int | None:
    row = db.execute("SELECT number FROM sessions WHERE id = ?", [session]).fetchone()
    return row[0] if row else None


def messages(db: Connection, where: str, values: Sequence[Any]) -> dict[int, Message]:
    return {row[0]: read_message(*row[1:]) for row in db.execute(_MESSAGES + where, values)}


def entries(db: Connection, where: str, values: Sequence[Any]) -> dict[int, Entry]:
    found = db.execute("SELECT key, json FROM entries WHERE " + where, values).fetchall()
    if not found:
        return {}
    return {key: Entry.from_json(text) for key, text in found}


def hits(db: Connection, keys: Collection[int]) -> dict[int, Hit]:
    found: dict[int, Hit] = {}
    if of_messages := [key for key in keys if key & SEQ_MASK]:
        found.update(messages(db, f"key IN {EACH}", [json.dumps(of_messages)]))
    if of_entries := [key for key in keys if not key & SEQ_MASK]:
        found.update(entries(db, f"key IN {EACH}", [json.dumps(of_entries)]))
    return found


def add_messages(db: Connection, added: Mapping[int, Message], marks: Mapping[int, Marks]) -> None:
    new = {key: message_row(message, marks[key]) for key, message in added.items()}
    columns = ("key", *MessageRow._fields)
    db.executemany(
        f"INSERT INTO messages({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        [(key, *row) for key, row in new.items()],
    )
    queue(db, [key for key, row in new.items() if not row.hidden])


def set_marks(db: Connection, old: Mapping[int, Message], marks: Mapping[int, Marks]) -> bool:
    """True if any of the messages now reads otherwise."""
    new, reworded = remarked(old, marks)
    unpost(db, [key for key in reworded if not old[key].hidden])
    db.executemany(
        "UPDATE messages SET hidden = ?, marks = ? WHERE key = ?",
        [(message.hidden, marks[key].to_json(), key) for key, message in new.items()],
    )
    queue(db, [key for key in reworded if not new[key].hidden])
    return new != old


def queue(db: Connection, keys: Collection[int]) -> None:
    """Postings are made by the next read: in a batch, they cost a fraction as much."""
    db.executemany("INSERT OR IGNORE INTO unposted VALUES (?)", zip(keys))


def unpost(db: Connection, keys: Collection[int]) -> None:
    """Call this while the rows are still there."""
    ordered = sorted(keys)
    for start in range(0, len(ordered), BATCH):
        batch = ordered[start : start + BATCH]
        postings.remove(db, list(hits(db, batch).items()))
        db.execute(f"DELETE FROM unposted WHERE key IN {EACH}", [json.dumps(batch)])


def delete(db: Connection, table: str, keys: Collection[int]) -> None:
    unpost(db, keys)
    db.executemany(f"DELETE FROM {table} WHERE key = ?", zip(keys))


def backlog(db: Connection) -> int:
    count: int = db.execute("SELECT count(*) FROM unposted").fetchone()[0]
    return count


def post_all(db: Connection) -> None:
    for _ in range(backlog(db)):  # bounded, while others keep writing
        with transaction(db):
            if _post_batch(db):
                return


def _post_batch(db: Connection) -> bool:
    """Makes the postings of some queued keys. True if those were all."""
    keys = [key for (key,) in db.execute("SELECT key FROM unposted ORDER BY key LIMIT ?", [BATCH])]
    docs: list[tuple[int, Hit]] = []
    done = size = 0
    while done < len(keys) and size < _BATCH_CHARS:
        found = hits(db, keys[done : done + 100])
        docs += found.items()
        done, size = done + 100, size + sum(len(hit.text) for hit in found.values())
    if keys:
        postings.add(db, docs)
        db.execute("DELETE FROM unposted WHERE key <= ?", [keys[:done][-1]])
    return done >= len(keys) and len(keys) < BATCH
