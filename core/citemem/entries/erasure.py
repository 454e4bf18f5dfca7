"""Removing text for good. Only people and programs can ask for it, never a model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from citemem.entries import citations, tombstones
from citemem.errors import NotFound
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.ids import entry_key
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Message
from citemem.transcripts.erased import erased_fingerprints, record_tombstones

if TYPE_CHECKING:
    from citemem.model.json_object import Json
    from citemem.protocols.store import Changes, Reader, Turn
    from citemem.scoped_store import ScopedStore


class Erased(NamedTuple):
    """What an erasure removed."""

    entries: int
    messages: int
    lost_evidence: list[str]
    """The ids of entries that stay, but cite a message that is now gone."""


def erase(store: ScopedStore, id: str) -> Erased:
    """An entry, current or not, with its revisions, what was merged into it, and its turns."""
    validation.name("id", id)

    def job(reader: Reader, changes: Changes) -> Erased:
        current = reader.entries(ENTRY_KINDS)
        known = [*reader.history(), *current]
        named = [e for e in known if e.id == id and store.scope.sees(e.project)]
        # A project's entry hides a user-wide namesake.
        targets = _with_merged([e for e in named if e.project is not None] or named, known)
        keys = {entry.key for entry in targets}
        if not keys:  # of an entry that was deleted by hand, only the ties are left
            identities = {None, store.scope.project}
            possible = {entry_key(kind, id, place) for kind in ENTRY_KINDS for place in identities}
            keys = {key for key in possible if reader.ties(key)} - {e.key for e in current}
        if not keys:
            raise NotFound(f"No entry has, or had, the id {id!r:.80}.")
        turns = {turn for key in keys for turn in reader.ties(key).get(key, ())}
        turns.update(citations.cited_turns(reader, [c for e in targets for c in e.citations]))
        changes.erase_entries += {(entry.key, entry.project): entry for entry in targets}.values()
        tombstones.add(reader, changes, map(tombstones.origin, targets))
        changes.ties |= {key: sorted(turns) for key in keys}
        staying = [entry for entry in current if entry.key not in keys]
        return erase_messages(reader, changes, _messages_of(reader, turns), staying)

    return store.whole_user().write(job)


def erase_session(store: ScopedStore, session: str) -> Erased:
    """A session's messages. With a project, it erases only those that it sees."""

    def job(reader: Reader, changes: Changes) -> Erased:
        messages = reader.messages(session)
        messages = [
            m for m in messages if store.scope.project is None or store.scope.sees(m.project)
        ]
        if not messages and not erased_fingerprints(reader, session):
            raise NotFound(f"There is no session {session!r:.80}.")
        return erase_messages(reader, changes, messages, reader.entries(ENTRY_KINDS))

    return store.whole_user().write(job)


def erase_user(store: ScopedStore) -> Erased:
    def job(reader: Reader, changes: Changes) -> Erased:
        sessions = reader.sessions()
        for session in {session.id for session in sessions}:
            record_tombstones(reader, changes, session, reader.fingerprints(session))
        current = reader.entries(ENTRY_KINDS)
        tombstones.add(reader, changes, map(tombstones.origin, [*reader.history(), *current]))
        changes.erase_user = True
        return Erased(len(current), sum(s.messages for s in sessions), [])

    return store.whole_user().write(job)


def _with_merged(entries: list[Entry], known: Collection[Entry]) -> list[Entry]:
    identities = {(entry.kind, entry.project, entry.id) for entry in entries}
    wider = [
        entry
        for entry in known
        if any(
            (entry.kind, entry.project, id) in identities for id in (entry.id, entry.merged_into)
        )
    ]
    return wider if len(wider) == len(entries) else _with_merged(wider, known)


def _messages_of(reader: Reader, turns: Collection[Turn]) -> list[Message]:
    return [
        message
        for session in {session for session, _ in turns}
        for message in reader.messages(session)
        if (session, message.turn) in turns
    ]


def erase_messages(
    reader: Reader, changes: Changes, messages: Iterable[Message], staying: Iterable[Entry]
) -> Erased:
    sessions: dict[str, list[Message]] = defaultdict(list)
    for message in messages:
        sessions[message.session].append(message)
    for session, targets in sessions.items():
        record_tombstones(reader, changes, session, [message.fingerprint for message in targets])
        changes.erase_messages[session] = {message.seq for message in targets}
    ids = {entry.id for entry in changes.erase_entries}
    changes.scrub_pass = lambda record: scrubbed(record, ids)
    changes.rewrite_shown = lambda records: [{"kind": "erased"}]
    weakened = [
        entry.id
        for entry in staying
        if any(
            citation.digest and citation.start <= seq <= citation.end
            for citation in entry.citations
            for seq in changes.erase_messages.get(citation.session, ())
        )
    ]
    return Erased(len(changes.erase_entries), sum(map(len, sessions.values())), weakened)


def scrubbed(record: Json, ids: Collection[str]) -> Json:
    """Whatever a model wrote, in any pass, may repeat what is erased. Counts and reasons stay."""
    kept = {key: value for key, value in record.items() if key != "detail"}
    kept["refused"] = [{"reason": refusal.get("reason")} for refusal in record.get("refused", ())]
    kept["changes"] = [
        {key: value for key, value in change.items() if key != "id" or value not in ids}
        for change in record.get("changes", ())
    ]
    return kept
