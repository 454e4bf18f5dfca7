"""Ties between entries and turns, in the index. A turn tied to an absent entry is hidden."""

import json
from collections.abc import Iterable
from sqlite3 import Connection

from citemem.formats.common import Unreadable, dump, load
from citemem.protocols.store import Turn
from citemem.stores.files.sqlite import rows


def render(ties: dict[str, list[Turn]]) -> str:
    return "".join(dump({"key": key, "turns": turns}) + "\n" for key, turns in ties.items())


def parse(line: str) -> tuple[str, list[Turn]]:
    record = load(line)
    try:
        return str(record["key"]), [
            (str(s), int(turn) & rows.SEQ_MASK) for s, turn in record["turns"]
        ]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise Unreadable("not a key with a list of turns") from None


def ties(db: Connection, key: str | None = None) -> dict[str, list[Turn]]:
    where, values = ("", []) if key is None else ("WHERE entry_key = ?", [key])
    found = db.execute(f"SELECT entry_key, turns FROM ties {where}", values)
    return {key: [(session, turn) for session, turn in json.loads(turns)] for key, turns in found}


def tie(db: Connection, new: dict[str, list[Turn]], *, only: bool) -> set[Turn]:
    """Replaces ties, and if `only` drops all others. Returns the turns that this may affect."""
    old = ties(db) if only else {key: t for key in new for t in ties(db, key).values()}
    affected: set[Turn] = set()
    for key in old.keys() | new.keys():
        if old.get(key) != new.get(key):
            before, after = old.get(key, []), new.get(key, [])
            db.execute("DELETE FROM ties WHERE entry_key = ?", [key])
            if key in new:
                db.execute("INSERT INTO ties VALUES (?, ?)", (key, json.dumps(after)))
            sql = "DELETE FROM tied WHERE session = ? AND turn = ? AND entry_key = ?"
            db.executemany(sql, [(*turn, key) for turn in before])
            sql = "INSERT OR IGNORE INTO tied VALUES (?, ?, ?)"
            db.executemany(sql, [(*turn, key) for turn in after])
            affected.update(before, after)
    return affected


def hidden_turns(db: Connection, session: str) -> set[int]:
    return {turn for (turn,) in db.execute("SELECT turn FROM hidden WHERE session = ?", [session])}


def reconcile(db: Connection, turns: Iterable[Turn]) -> None:
    for session, turn in turns:
        hide = db.execute(
            "SELECT EXISTS (SELECT 1 FROM tied t WHERE session = ? AND turn = ?"
            " AND NOT EXISTS (SELECT 1 FROM entries e WHERE e.entry_key = t.entry_key))",
            (session, turn),
        ).fetchone()[0]
        sql = (
            "INSERT OR IGNORE INTO hidden VALUES (?, ?)"
            if hide
            else "DELETE FROM hidden WHERE session = ? AND turn = ?"
        )
        if db.execute(sql, (session, turn)).rowcount and (
            number := rows.session_number(db, session)
        ):
            where, values = (
                "WHERE key BETWEEN ? AND ? AND turn = ?",
                (*rows.span(number, turn), turn),
            )
            keys = [key for (key,) in db.execute(f"SELECT key FROM messages {where}", values)]
            (rows.unpost if hide else rows.queue)(db, keys)
            db.execute(f"UPDATE messages SET hidden = ? {where}", (hide, *values))
