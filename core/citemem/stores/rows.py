"""Entries, messages and session summaries as the named values that both stores keep in columns."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from citemem import clock
from citemem.model.entry import Entry
from citemem.model.fields import searchable
from citemem.model.message import Message, Role, Session
from citemem.text.cuts import Span
from citemem.text.measure import canonical


class EntryRow(NamedTuple):
    id: str
    entry_key: str
    kind: str
    project: str | None
    confirmed: bool
    weight: int
    updated: int
    """Microseconds since 1970."""
    canonical: str | None
    """A fact's text in the form that its restatements share."""
    searchable: str
    json: str
    """The whole entry. The other values only serve queries."""
    identity: str
    expires: int | None
    """Microseconds since 1970."""


class Marks(NamedTuple):
    """Spans of a message's whole text."""

    forgotten: list[Span]
    superseded: list[Span]

    def to_json(self) -> str | None:
        return json.dumps(self) if any(self) else None


class MessageRow(NamedTuple):
    """All of a message but its session and number, which are in its key."""

    role: Role
    at: str
    name: str | None
    given_id: str | None
    project: str | None
    turn: int
    hidden: bool
    """Whether the marks leave nothing of it."""
    marks: str | None
    content_hash: str
    id_hash: str | None
    details: str | None
    """The optional fields, as JSON."""
    text: str


class SessionRow(NamedTuple):
    """A summary of the messages that one session holds in one project."""

    id: str
    project: str | None
    messages: int
    last_seq: int
    started: int
    """Microseconds since 1970, as is `ended`."""
    ended: int

    def session(self) -> Session:
        started = clock.EPOCH + timedelta(microseconds=self.started)
        ended = clock.EPOCH + timedelta(microseconds=self.ended)
        return Session(self.id, self.project, self.messages, self.last_seq, started, ended)


def entry_row(entry: Entry) -> EntryRow:
    return EntryRow(
        id=entry.id,
        entry_key=entry.key,
        kind=entry.kind,
        project=entry.project,
        confirmed=entry.confirmed,
        weight=entry.weight,
        updated=clock.micros(entry.updated),
        canonical=canonical(entry.text) if entry.kind == "fact" else None,
        searchable=searchable(entry),
        json=entry.to_json(),
        identity=entry.identity,
        expires=clock.micros(entry.expires) if entry.expires else None,
    )


def message_row(message: Message, marks: Marks) -> MessageRow:
    fingerprint = message.fingerprint
    return MessageRow(
        role=message.role,
        at=clock.iso(message.at),
        name=message.name,
        given_id=message.given_id,
        project=message.project,
        turn=message.turn,
        hidden=message.marked(*marks).hidden,
        marks=marks.to_json(),
        content_hash=fingerprint.content_hash,
        id_hash=fingerprint.id_hash,
        details=json.dumps(details) if (details := message.details) else None,
        text=message.whole.text,
    )


def read_message(
    session: str,
    seq: int,
    role: Role,
    at: str,
    name: str | None,
    given_id: str | None,
    project: str | None,
    turn: int,
    hidden: bool,
    marks: str | None,
    details: str | None,
    text: str,
) -> Message:
    """From the values of a `MessageRow` that are not derived from the others."""
    time, optional = datetime.fromisoformat(at), json.loads(details) if details else {}
    message = Message(session, seq, role, text, time, name, given_id, project, turn, **optional)
    if hidden:
        return message.marked([(0, len(text))], [])
    return message.marked(*json.loads(marks)) if marks else message


def session_rows(messages: Iterable[Message]) -> list[SessionRow]:
    groups: dict[tuple[str, str | None], list[Message]] = defaultdict(list)
    for message in messages:
        groups[message.session, message.project].append(message)
    return [
        SessionRow(
            id=session,
            project=project,
            messages=len(group),
            last_seq=max(message.seq for message in group),
            started=clock.micros(min(message.at for message in group)),
            ended=clock.micros(max(message.at for message in group)),
        )
        for (session, project), group in groups.items()
    ]
