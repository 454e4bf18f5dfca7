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
    fingerprints, erased = (
        [draft.fingerprint for draft in drafts],
        erased_fingerprints(reader, session),
    )
    id_hashes = {fingerprint.id_hash for fingerprint in fingerprints if fingerprint.id_hash}
    held = erased + (
        reader.fingerprints(session, None if history else id_hashes) if history or id_hashes else []
    )
    resent = (
        resent_positions(reader, session, sorted(held, key=_seq), erased, fingerprints)
        if history
        else set()
    )
    known = {fingerprint.id_hash for fingerprint in held}
    last = reader.last(session)
    seq = max([last.seq if last else _last_known(reader, session, drafts), *map(_seq, erased)])
    added: list[Message] = []
    for position, (draft, fingerprint) in enumerate(zip(drafts, fingerprints, strict=True)):
        if position in resent or (fingerprint.id_hash and fingerprint.id_hash in known):
            continue
        known.add(fingerprint.id_hash)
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


def _seq(fingerprint: Fingerprint) -> int:
    return fingerprint.seq
