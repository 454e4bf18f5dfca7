"""The links, and the messages' marks kept in step with them."""

from collections.abc import Collection, Iterable, Mapping

from citemem.model.entry import Entry
from citemem.model.link import Link, link_keys
from citemem.model.message import Message
from citemem.stores.links import (
    NO_LINK,
    LinkChange,
    StoredLink,
    affected,
    link_changes,
    marks_of,
    places_of,
    read_link,
    remarked,
)
from citemem.stores.postgres import encoding, index_writer, rows
from citemem.stores.postgres.transaction import OWN, Row, Transaction, each
from citemem.stores.rows import Marks

_COLUMNS = "key, json, in_force"
_LIKELIEST = (
    f"SELECT key FROM ({each('watched', 'key, share', 'word', 'bytea')}) AS shared"
    " GROUP BY key ORDER BY sum(share) DESC, key LIMIT %(limit)s::integer"
)
_NAMING = each(
    "linked", "key", "session", "uuid", "seq BETWEEN %(first)s::integer AND %(last)s::integer"
)


def stored(tx: Transaction, keys: Collection[str] | None = None) -> dict[str, StoredLink]:
    if keys is None:
        return _parsed(tx.rows(f"SELECT {_COLUMNS} FROM links WHERE {OWN}"))
    sql = each("links", _COLUMNS, "key", "text")
    return _parsed(tx.rows(sql, each=encoding.array(keys))) if keys else {}


def watching(tx: Transaction, words: Collection[str] | None, limit: int) -> dict[str, StoredLink]:
    if words is None:
        return _parsed(tx.rows(_with_keys(f"SELECT DISTINCT key FROM watched WHERE {OWN}")))
    wanted = encoding.byte_array(map(encoding.utf8, words))
    return _parsed(tx.rows(_with_keys(_LIKELIEST), each=wanted, limit=limit))


def marks(tx: Transaction, messages: Mapping[int, Message]) -> dict[int, Marks]:
    """What the links that are in force do to these messages."""
    if not (places := places_of(messages.values())):
        return {}
    naming = tx.rows(
        _with_keys(f"SELECT DISTINCT key FROM ({_NAMING}) AS naming") + " WHERE in_force",
        each=encoding.array(map(encoding.hashed, places)),
        first=str(min(map(min, places.values()))),
        last=str(max(map(max, places.values()))),
    )
    return marks_of(messages, [found.link for found in _parsed(naming).values()])


def update(
    tx: Transaction, wanted: Mapping[str, Link | None], put: Iterable[Entry], gone: Iterable[Entry]
) -> bool:
    """Stores links, and follows entries that came or went. True if any message changed."""
    present = link_keys(put)
    old = stored(tx, {*wanted, *present, *link_keys(gone)})
    links = {key: found.link for key, found in old.items()} | dict(wanted)
    present |= _present(tx, {k: link for k, link in links.items() if link and k not in present})
    changes = link_changes(old, wanted, present)
    _save(tx, changes)
    places, turns = affected(changes)
    messages: dict[int, Message] = {}
    for session in {session for session, _ in places | turns}:
        seqs = [seq for name, seq in places if name == session]
        openings = [turn for name, turn in turns if name == session]
        found = tx.rows(
            f"SELECT {rows.MESSAGE} FROM messages WHERE {OWN} AND {rows.IN_SPAN} AND"
            f" (key & {encoding.SEQ_MASK} = ANY(%(seqs)s::bigint[])"
            " OR turn = ANY(%(turns)s::bigint[]))",
            seqs=encoding.array(seqs),
            turns=encoding.array(openings),
            **rows.span(session, min(seqs + openings), None if openings else max(seqs)),
        )
        messages |= rows.messages(found)
    return _set_marks(tx, messages, marks(tx, messages))


def _present(tx: Transaction, links: Mapping[str, Link]) -> set[str]:
    """The keys and identities of the current entries that these links may be of."""
    if not links:
        return set()
    keys = {*links, *(link.entry_key for link in links.values() if link.entry_key.isalnum())}
    found = tx.rows(each("entries", "key, json", "entry_key", "text"), each=encoding.array(keys))
    return link_keys(rows.entries(found).values())


def _save(tx: Transaction, changes: list[LinkChange]) -> None:
    for key, old, new in changes:
        if old != NO_LINK:
            tx.queue(f"DELETE FROM links WHERE {OWN} AND key = %(key)s", key=key)
        for session, seq in old.link.places - new.link.places:
            tx.queue(
                f"DELETE FROM linked WHERE {OWN} AND session = %(session)s::uuid"
                " AND seq = %(seq)s::integer AND key = %(key)s",
                session=encoding.hashed(session),
                seq=seq,
                key=key,
            )
        if old.watched_words and old.watched_words != new.watched_words:
            sql = f"DELETE FROM watched WHERE {OWN} AND word = ANY(%(words)s::bytea[])"
            words = encoding.byte_array(map(encoding.utf8, old.watched_words))
            tx.queue(sql + " AND key = %(key)s", words=words, key=key)
    tx.insert(
        "links",
        "key text, json bytea, in_force boolean",
        [
            (key, encoding.dump(new.link.to_record()), new.in_force)
            for key, _, new in changes
            if new != NO_LINK
        ],
    )
    tx.insert(
        "linked",
        "session uuid, seq integer, key text",
        [
            (encoding.hashed(session), seq, key)
            for key, old, new in changes
            for session, seq in new.link.places - old.link.places
        ],
    )
    tx.insert(
        "watched",
        "word bytea, key text, share real",
        [
            (encoding.utf8(word), key, share)
            for key, old, new in changes
            if old.watched_words != new.watched_words
            for word, share in new.watched_words.items()
        ],
    )


def _set_marks(tx: Transaction, old: Mapping[int, Message], marks: Mapping[int, Marks]) -> bool:
    new, reworded = remarked(old, marks)
    index_writer.remove(tx, {key: old[key] for key in reworded})
    for key, message in new.items():
        tx.queue(
            "UPDATE messages SET hidden = %(hidden)s, marks = %(marks)s::text"
            f" WHERE {OWN} AND key = %(key)s::bigint",
            hidden=message.hidden,
            marks=marks[key].to_json(),
            key=key,
        )
    index_writer.add(tx, {key: new[key] for key in reworded if not new[key].hidden})
    return new != old


def _with_keys(query: str) -> str:
    """A query for the links whose keys another query gives."""
    return (
        f"SELECT found.* FROM ({query}) AS wanted, LATERAL (SELECT {_COLUMNS} FROM links"
        f" WHERE {OWN} AND key = wanted.key OFFSET 0) AS found"
    )


def _parsed(found: list[Row]) -> dict[str, StoredLink]:
    return {key: StoredLink(read_link(record), in_force) for key, record, in_force in found}
