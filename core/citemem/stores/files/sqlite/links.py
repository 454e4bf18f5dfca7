"""The links in the index, and the messages' marks kept in step with them."""

import json
from collections.abc import Collection, Mapping
from sqlite3 import Connection

from citemem.model.link import Link
from citemem.model.message import Message
from citemem.stores.files.sqlite import rows
from citemem.stores.files.sqlite.rows import EACH
from citemem.stores.links import (
    NO_LINK,
    LinkChange,
    StoredLink,
    affected,
    link_changes,
    marks_of,
    places_of,
    read_link,
)
from citemem.stores.rows import Marks

_SELECT = "SELECT key, json, in_force FROM links"


def stored(db: Connection, keys: Collection[str] | None = None) -> dict[str, StoredLink]:
    if keys is None:
        return _select(db, "")
    return _select(db, f"WHERE key IN {EACH}", json.dumps(list(keys)))


def watches(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM watched LIMIT 1").fetchone() is not None


def watching(db: Connection, words: Collection[str] | None, limit: int) -> dict[str, StoredLink]:
    if words is None:
        return _select(db, "WHERE key IN (SELECT key FROM watched)")
    likeliest = (
        f"SELECT key FROM watched WHERE word IN {EACH}"
        " GROUP BY key ORDER BY sum(share) DESC, key LIMIT ?"
    )
    return _select(db, f"WHERE key IN ({likeliest})", json.dumps(list(words)), limit)


def marks(db: Connection, messages: Mapping[int, Message]) -> dict[int, Marks]:
    """What the links that are in force do to these messages."""
    where = (
        f"WHERE in_force AND key IN (SELECT key FROM linked WHERE session = ? AND seq IN {EACH})"
    )
    naming: dict[str, StoredLink] = {}
    for session, numbers in places_of(messages.values()).items():
        naming |= _select(db, where, session, json.dumps(list(numbers)))
    return marks_of(messages, [each.link for each in naming.values()])


def update(db: Connection, wanted: Mapping[str, Link | None], moved: Collection[str]) -> bool:
    """Stores links, and follows entries that came or went. True if a message now reads otherwise.

    `moved` has the keys and identities of those entries.
    """
    if not wanted and not moved:
        return False
    old = stored(db, {*wanted, *moved})
    present = db.execute(
        "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM entries WHERE identity = value)"
        " OR EXISTS (SELECT 1 FROM entries WHERE entry_key = value)",
        [json.dumps([*old, *wanted])],
    )
    changes = link_changes(old, wanted, {key for (key,) in present})
    for change in changes:
        _save(db, change)
    places, turns = affected(changes)
    messages: dict[int, Message] = {}
    for session, seq in places:
        span = rows.span(rows.session_number(db, session) or 0, seq, seq)
        messages |= rows.messages(db, "key BETWEEN ? AND ?", span)
    for session, turn in turns:
        span = rows.span(rows.session_number(db, session) or 0, turn)
        messages |= rows.messages(db, "key BETWEEN ? AND ? AND turn = ?", (*span, turn))
    return rows.set_marks(db, messages, marks(db, messages))


def _save(db: Connection, change: LinkChange) -> None:
    key, old, new = change
    db.execute("DELETE FROM links WHERE key = ?", [key])
    if new != NO_LINK:
        row = key, json.dumps(new.link.to_record()), new.in_force
        db.execute("INSERT INTO links VALUES (?, ?, ?)", row)
    before, after = old.link.places, new.link.places
    sql = "DELETE FROM linked WHERE session = ? AND seq = ? AND key = ?"
    db.executemany(sql, [(*place, key) for place in before - after])
    db.executemany("INSERT INTO linked VALUES (?, ?, ?)", [(*p, key) for p in after - before])
    if old.watched_words != new.watched_words:
        sql = "DELETE FROM watched WHERE word = ? AND key = ?"
        db.executemany(sql, [(word, key) for word in old.watched_words])
        words = [(word, key, share) for word, share in new.watched_words.items()]
        db.executemany("INSERT INTO watched VALUES (?, ?, ?)", words)


def _select(db: Connection, where: str, *values: object) -> dict[str, StoredLink]:
    return {
        key: StoredLink(read_link(record), bool(in_force))
        for key, record, in_force in db.execute(f"{_SELECT} {where}", values)
    }
