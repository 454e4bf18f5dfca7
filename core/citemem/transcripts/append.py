"""Appending to a session what it does not already hold."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from citemem import limits
from citemem.errors import InvalidInput
from citemem.model.ids import state_key
from citemem.model.message import Fingerprint, Message
from citemem.transcripts.erased import erased_fingerprints
from citemem.transcripts.resent import resent_positions

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore


def log(store: ScopedStore, session: str, drafts: list[Message], *, history: bool) -> list[Message]:
    if not drafts or not store.settings.keeps_transcripts:
        return []
    return store.write(lambda reader, changes: append(reader, changes, session, drafts, history))


def append(
    reader: Reader, changes: Changes, session: str, drafts: list[Message], history: bool
) -> list[Message]:
    """Numbers the new messages and adds them to `changes`. Call it once a session in a job."""
    marks, gone = [draft.fingerprint for draft in drafts], erased_fingerprints(reader, session)
    sent = {mark.id_hash for mark in marks if mark.id_hash}
    held = gone + (
        reader.fingerprints(session, None if history else sent) if history or sent else []
    )
    resent = (
        resent_positions(reader, session, sorted(held, key=_seq), gone, marks) if history else set()
    )
    known = {mark.id_hash for mark in held}
    last = reader.last(session)
    seq = max([last.seq if last else _last_known(reader, session, drafts), *map(_seq, gone)])
    added: list[Message] = []
    for position, (draft, mark) in enumerate(zip(drafts, marks, strict=True)):
        if position in resent or (mark.id_hash and mark.id_hash in known):
            continue
        known.add(mark.id_hash)
        seq += 1
        follows = last and last.seq == seq - 1 and last.project == draft.project
        turn = last.turn if last and follows and draft.role != "user" else seq
        added.append(last := replace(draft, seq=seq, turn=turn))
    if seq > limits.MESSAGES_PER_SESSION:
        raise InvalidInput(f"A session holds at most {limits.MESSAGES_PER_SESSION:,} messages.")
    changes.messages += added
    return added


def _last_known(reader: Reader, session: str, drafts: list[Message]) -> int:
    """If a transcript was deleted by hand, old ties and cursors must not fall on new messages."""
    cursors = reader.state("cursors", state_key(session, drafts[0].project if drafts else None))
    return max([reader.last_tied(session), *(cursor["done"] for cursor in cursors.values())])


def _seq(mark: Fingerprint) -> int:
    return mark.seq
