"""Ties between entries and turns. A turn tied to an absent entry is hidden."""

import json
from collections.abc import Collection, Mapping

from citemem.model.entry import Hit
from citemem.protocols.store import Turn
from citemem.stores.postgres import encoding, index_writer, rows
from citemem.stores.postgres.transaction import OWN, Transaction, each

_HIDES = (
    f"(SELECT true FROM entries WHERE {OWN} AND entry_key = tied.entry_key) IS NULL"
    " AND turn BETWEEN %(first)s::integer AND %(last)s::integer"
)


def ties(tx: Transaction, keys: Collection[str] | None = None) -> dict[str, list[Turn]]:
    found = (
        tx.rows(f"SELECT entry_key, turns FROM ties WHERE {OWN}")
        if keys is None
        else tx.rows(
            each("ties", "entry_key, turns", "entry_key", "text"), each=encoding.array(keys)
        )
    )
    return {key: [(session, turn) for session, turn in json.loads(turns)] for key, turns in found}


def retie(tx: Transaction, new: Mapping[str, list[Turn]], moved: Collection[str]) -> None:
    """Replaces ties, and hides or shows turns. The entries with the `moved` keys came or went."""
    if not new and not moved:
        return
    old = ties(tx, {*new, *moved})
    for key in new.keys() & old.keys():
        for session, turn in set(old[key]).difference(new[key]):
            tx.queue(
                f"DELETE FROM tied WHERE {OWN} AND session = %(session)s::uuid"
                " AND turn = %(turn)s::integer AND entry_key = %(key)s",
                session=encoding.hashed(session),
                turn=turn,
                key=key,
            )
    tx.insert(
        "ties",
        "entry_key text, turns bytea",
        [(key, encoding.dump(turns)) for key, turns in new.items()],
        "ON CONFLICT(owner, entry_key) DO UPDATE SET turns = excluded.turns",
    )
    tx.insert(
        "tied",
        "session uuid, turn integer, entry_key text",
        [(encoding.hashed(session), turn, key) for key in new for session, turn in new[key]],
        "ON CONFLICT DO NOTHING",
    )
    _reconcile(tx, {turn for turns in [*old.values(), *new.values()] for turn in turns})


def hidden_among(tx: Transaction, turns: Collection[Turn]) -> set[Turn]:
    if not turns:
        return set()
    names = {encoding.hashed(session): session for session in {session for session, _ in turns}}
    found = tx.rows(
        each("tied", "session, turn", "session", "uuid", _HIDES),
        each=encoding.array(names),
        first=str(min(turn for _, turn in turns)),
        last=str(max(turn for _, turn in turns)),
    )
    return {(names[session.hex], turn) for session, turn in found}.intersection(turns)


def _reconcile(tx: Transaction, turns: Collection[Turn]) -> None:
    hidden = hidden_among(tx, turns)
    groups: dict[tuple[str, bool], list[int]] = {}
    for session, turn in turns:
        groups.setdefault((session, (session, turn) in hidden), []).append(turn)
    changed: dict[bool, dict[int, Hit]] = {True: {}, False: {}}
    for (session, hide), numbers in groups.items():
        found = tx.rows(
            f"UPDATE messages SET hidden = %(hide)s WHERE {OWN} AND {rows.IN_SPAN}"
            " AND turn = ANY(%(turns)s::integer[]) AND hidden <> %(hide)s"
            f" RETURNING {rows.MESSAGE}",
            hide=hide,
            turns=encoding.array(numbers),
            **rows.span(session, min(numbers)),
        )
        changed[hide].update(rows.messages(found))
    index_writer.remove(tx, changed[True])
    index_writer.add(tx, changed[False])
