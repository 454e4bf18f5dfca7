"""Adding and erasing messages, with each session's summary kept in step."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from citemem.index.keys import SEQ_BITS
from citemem.model.ids import handle
from citemem.model.message import Message
from citemem.stores.postgres import encoding, index_writer, links, rows
from citemem.stores.postgres.encoding import optional, utf8
from citemem.stores.postgres.transaction import OWN, Row, Transaction, each
from citemem.stores.rows import Marks, message_row, session_rows

_SESSION = (
    "session uuid, place bigint, number bigint, name bytea, handle bytea, project bytea,"
    " messages integer, last_seq integer, started bigint, ended bigint"
)
_GROWN = (
    "ON CONFLICT(owner, session, place) DO UPDATE SET"
    " messages = sessions.messages + excluded.messages,"
    " last_seq = greatest(sessions.last_seq, excluded.last_seq),"
    " started = least(sessions.started, excluded.started),"
    " ended = greatest(sessions.ended, excluded.ended)"
)
_MESSAGE = (
    "key bigint, place bigint, turn integer, hidden boolean, role text, at text, said text,"
    " sent text, session bytea, project bytea, name bytea, given_id bytea, details bytea,"
    " marks text, text bytea"
)


def add(tx: Transaction, messages: Sequence[Message]) -> None:
    if not messages:
        return
    numbers = _numbers(tx, dict.fromkeys(message.session for message in messages))
    keyed = {numbers[message.session] << SEQ_BITS | message.seq: message for message in messages}
    marks = links.marks(tx, keyed)
    _summarise(tx, keyed)
    for number, batch in enumerate(index_writer.in_batches(keyed)):
        if number:
            tx.flush()
        marked = {key: keyed[key].marked(*marks[key]) for key in batch}
        tx.insert("messages", _MESSAGE, [_row(key, keyed[key], marks[key]) for key in batch])
        index_writer.add(
            tx, {key: message for key, message in marked.items() if not message.hidden}
        )


def delete(tx: Transaction, session: str, seqs: Collection[int]) -> None:
    found = tx.rows(
        f"SELECT {rows.MESSAGE} FROM messages WHERE {OWN} AND {rows.IN_SPAN}", **rows.span(session)
    )
    held = rows.messages(found)
    doomed = {key: message for key, message in held.items() if message.seq in seqs}
    index_writer.remove(tx, doomed)
    tx.queue(
        f"DELETE FROM messages WHERE {OWN} AND key = ANY(%(keys)s::bigint[])",
        keys=encoding.array(doomed),
    )
    tx.queue(
        f"DELETE FROM sessions WHERE {OWN} AND session = %(session)s::uuid",
        session=encoding.hashed(session),
    )
    _summarise(tx, {key: message for key, message in held.items() if key not in doomed})


def _numbers(tx: Transaction, sessions: Iterable[str]) -> dict[str, int]:
    names = {encoding.hashed(session): session for session in sessions}
    found = tx.rows(
        each("sessions", "session, number", "session", "uuid"), each=encoding.array(names)
    )
    known = {session.hex: number for session, number in found}
    return {name: known.get(hashed) or tx.user.next_number() for hashed, name in names.items()}


def _summarise(tx: Transaction, messages: Mapping[int, Message]) -> None:
    numbers = {message.session: key >> SEQ_BITS for key, message in messages.items()}
    summaries = [
        (
            encoding.hashed(row.id),
            encoding.place(row.project),
            numbers[row.id],
            utf8(row.id),
            utf8(handle(row.id)),
            optional(row.project),
            row.messages,
            row.last_seq,
            row.started,
            row.ended,
        )
        for row in session_rows(messages.values())
    ]
    tx.insert("sessions", _SESSION, summaries, _GROWN)


def _row(key: int, message: Message, marks: Marks) -> Row:
    row = message_row(message, marks)
    return (
        key,
        encoding.place(row.project),
        row.turn,
        row.hidden,
        row.role,
        row.at,
        row.content_hash,
        row.id_hash,
        utf8(message.session),
        optional(row.project),
        optional(row.name),
        optional(row.given_id),
        optional(row.details),
        row.marks and f'"{row.marks}"',
        utf8(row.text),
    )
