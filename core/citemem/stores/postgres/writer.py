"""Applying a job's changes, within its transaction."""

from __future__ import annotations

import json
import os
from collections.abc import Callable

from citemem.index.keys import SEQ_BITS
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.protocols.store import LASTING_TABLES, Changes, Table
from citemem.stores.postgres import encoding, index_writer, links, rows, vectors
from citemem.stores.postgres.messages import add, delete
from citemem.stores.postgres.transaction import OWN, Row, Transaction
from citemem.stores.rows import entry_row

_ENTRY = (
    "entry_key text, key bigint, position bigint, id uuid, kind smallint, place bigint,"
    " project bytea, confirmed boolean, weight smallint, updated bigint, canonical uuid,"
    " searchable bytea, json bytea, expires bigint"
)
_PASS = "position bigint, json bytea"
_BATCH = 200
_TABLES = (
    "entries",
    "history",
    "sessions",
    "messages",
    "links",
    "linked",
    "watched",
    "passes",
    "shown",
)


def apply(tx: Transaction, changes: Changes) -> None:
    if changes.erase_user:
        _erase_user(tx)
        _state(tx, {at: record for at, record in changes.state.items() if at[0] in LASTING_TABLES})
        return
    if changes.put or changes.messages or changes.history:
        tx.user.name = encoding.optional(tx.owner_name)
    # First, since the keys are those that the job saw.
    for model, made in changes.vectors.items():
        vectors.save(tx, model, made)
    _state(tx, changes.state)
    _add_history(tx, {tx.user.next_number(): entry for entry in changes.history})
    if changes.rewrite_history:
        _rewrite_history(tx, changes.rewrite_history)
    leaving = {session: set(seqs) for session, seqs in changes.erase_messages.items()}
    for message in changes.rewrite_messages:
        leaving.setdefault(message.session, set()).add(message.seq)
    for session, seqs in leaving.items():
        delete(tx, session, seqs)
        tx.user.generation = os.urandom(12).hex()
    if links.update(tx, changes.links, _entries(tx, changes), changes.remove):
        tx.user.generation = os.urandom(12).hex()
    add(tx, [*changes.rewrite_messages, *changes.messages])
    _shown(tx, changes)
    if changes.scrub_pass:
        _scrub(tx, changes.scrub_pass)
    tx.insert("passes", _PASS, [(tx.user.next_number(), encoding.dump(p)) for p in changes.passes])


def _entries(tx: Transaction, changes: Changes) -> list[Entry]:
    """Returns the entries that were put."""
    removed = {entry.key: entry.project for entry in changes.remove}
    # An entry that is removed from one project and put in another stays.
    put = {e.key: e for e in changes.put if (e.key, e.project) not in removed.items()}
    if not put and not removed:
        return []
    tx.user.generation = os.urandom(12).hex()
    old = tx.rows(
        f"DELETE FROM entries WHERE {OWN} AND entry_key = ANY(%(keys)s::text[])"
        " RETURNING key, json, entry_key, position",
        keys=encoding.array([*put, *removed]),
    )
    index_writer.remove(tx, rows.entries(old))
    positions = {entry_key: position for _, _, entry_key, position in old}
    # A revision gets a new key, so that no vector of the old text can be saved under it.
    new = {tx.user.next_number() << SEQ_BITS: entry for entry in put.values()}
    for batch in index_writer.in_batches(new):
        made = [_row(key, new[key], positions.get(new[key].key, key)) for key in batch]
        tx.insert("entries", _ENTRY, made)
    index_writer.add(tx, new)
    return list(put.values())


def _row(key: int, entry: Entry, position: int) -> Row:
    row = entry_row(entry)
    return (
        row.entry_key,
        key,
        position,
        encoding.hashed(row.id),
        encoding.kind(row.kind),
        encoding.place(row.project),
        encoding.optional(row.project),
        row.confirmed,
        row.weight,
        row.updated,
        row.canonical and encoding.hashed(row.canonical),
        encoding.utf8(row.searchable),
        encoding.utf8(row.json),
        row.expires,
    )


def _rewrite_history(tx: Transaction, rewrite: Callable[[Entry], Entry | None]) -> None:
    stored = rows.entries(tx.rows(f"SELECT position, json FROM history WHERE {OWN}"))
    changed = {position: new for position, old in stored.items() if (new := rewrite(old)) != old}
    tx.queue(
        f"DELETE FROM history WHERE {OWN} AND position = ANY(%(positions)s::bigint[])",
        positions=encoding.array(changed),
    )
    _add_history(tx, {position: entry for position, entry in changed.items() if entry})


def _add_history(tx: Transaction, by_position: dict[int, Entry]) -> None:
    by_version = {entry.version: (position, entry) for position, entry in by_position.items()}
    for batch in encoding.batches(list(by_version.items()), _BATCH):
        tx.insert(
            "history",
            "id uuid, version text, entry_key text, position bigint, json bytea",
            [
                (encoding.hashed(entry.id), version, entry.key, position, entry.to_json().encode())
                for version, (position, entry) in batch
            ],
            "ON CONFLICT(owner, id, version) DO UPDATE SET position = excluded.position",
        )


def _shown(tx: Transaction, changes: Changes) -> None:
    replaced = {} if changes.rewrite_shown is None else _rewritten_shown(tx, changes.rewrite_shown)
    replaced.update({encoding.hashed(session): [] for session in changes.clear_shown})
    if replaced:
        sql = f"DELETE FROM shown WHERE {OWN} AND session = ANY(%(sessions)s::uuid[])"
        tx.queue(sql, sessions=encoding.array(replaced))
    added = [(encoding.hashed(session), records) for session, records in changes.shown.items()]
    tx.insert(
        "shown",
        "session uuid, position bigint, json bytea",
        [
            (session, tx.user.next_number(), encoding.dump(record))
            for session, records in [*replaced.items(), *added]
            for record in records
        ],
    )


def _rewritten_shown(
    tx: Transaction, rewrite: Callable[[list[Json]], list[Json]]
) -> dict[str, list[Json]]:
    """By the hash of each session whose records change, the new ones."""
    stored: dict[str, list[Json]] = {}
    sql = f"SELECT session, json FROM shown WHERE {OWN} ORDER BY session, position"
    for session, text in tx.rows(sql):
        stored.setdefault(session.hex, []).append(json.loads(text))
    return {session: new for session, old in stored.items() if (new := rewrite(old)) != old}


def _state(tx: Transaction, state: dict[tuple[Table, str], Json]) -> None:
    tx.insert(
        "state",
        "shelf text, key text, json bytea",
        [(table, f'"{key}"', encoding.dump(record)) for (table, key), record in state.items()],
        "ON CONFLICT(owner, shelf, key) DO UPDATE SET json = excluded.json",
    )


def _scrub(tx: Transaction, scrub: Callable[[Json], Json]) -> None:
    stored = tx.rows(f"SELECT position, json FROM passes WHERE {OWN}")
    changed = [
        (position, new)
        for position, old in stored
        if (new := encoding.dump(scrub(json.loads(old)))) != old
    ]
    conflict = "ON CONFLICT(owner, position) DO UPDATE SET json = excluded.json"
    tx.insert("passes", _PASS, changed, conflict)


def _erase_user(tx: Transaction) -> None:
    index_writer.clear(tx)
    for table in _TABLES:
        tx.queue(f"DELETE FROM {table} WHERE {OWN}")
    tx.queue(
        f"DELETE FROM state WHERE {OWN} AND shelf <> ALL(%(lasting)s::text[])",
        lasting=encoding.array(LASTING_TABLES),
    )
    tx.user.generation, tx.user.name = os.urandom(12).hex(), None
