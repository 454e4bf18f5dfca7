"""Appending to a session what it does not already hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem import limits
from citemem.errors import InvalidInput
from citemem.model.ids import digest
from citemem.model.link import Link
from citemem.model.message import Fingerprint, Message
from citemem.transcripts import gaps
from citemem.transcripts.erased import erased_fingerprints
from citemem.transcripts.resent import fingerprints_of, resent_positions

if TYPE_CHECKING:
    from citemem.hiding import screening
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore
    from citemem.transcripts.normalize import Drafts


def log(store: ScopedStore, session: str, drafts: Drafts, *, history: bool) -> list[Message]:
    def job(reader: Reader, changes: Changes) -> list[Message]:
        if drafts.has_gaps:
            gaps.mark(changes, session)
        return append(reader, changes, session, drafts, history, live=True)

    has_news = bool(drafts) or drafts.has_gaps
    return store.write(job) if has_news and store.settings.keeps_transcripts else []


def append(
    reader: Reader,
    changes: Changes,
    session: str,
    drafts: list[Message],
    history: bool,
    *,
    live: bool = False,
) -> list[Message]:
    """Numbers the new messages and adds them to `changes`. Call it once a session in a job.

    `live`: the messages are being said now, whatever their dates, and are not imported.
    """
    from citemem.hiding import screening

    erased = erased_fingerprints(reader, session)
    new, edited = _new_drafts(reader, session, drafts, history, erased, live)
    if not new:
        return []
    last = reader.last(session)
    seq = reader.highest_seq(session, new[0].project, last.seq if last else 0)
    seq = max([seq, *(each.seq for each in erased)])
    added: list[Message] = []
    for draft in new:
        seq += 1
        follows = last and last.seq == seq - 1 and last.project == draft.project
        turn = last.turn if last and follows and draft.role != "user" else seq
        added.append(last := replace(draft, seq=seq, turn=turn))
    if seq > limits.MESSAGES_PER_SESSION:
        raise InvalidInput(f"A session holds at most {limits.MESSAGES_PER_SESSION:,} messages.")
    changes.messages += added
    for old, draft in edited:
        from citemem.hiding.correcting import supersede_message

        supersede_message(reader, changes, old, draft)
    said_anew = _said_live(added, history, edited) if live else screening.by_its_date
    screening.screen(reader, changes, added, said_anew)
    return added


def _new_drafts(
    reader: Reader,
    session: str,
    drafts: list[Message],
    history: bool,
    erased: list[Fingerprint],
    live: bool,
) -> tuple[list[Message], list[tuple[Message, Message]]]:
    """The drafts that the session lacks, and each stored message that one of them is an edit of."""
    if not history and not erased and _have_new_ids(reader, session, drafts):
        return drafts, []
    held = erased + (reader.fingerprints(session) if history else [])
    fingerprints = fingerprints_of(drafts, held)
    known, resent = {each.id_hash for each in held}, set[int]()
    if history:
        held.sort(key=lambda each: each.seq)
        resent = resent_positions(reader, session, held, erased, fingerprints)
    # Of a long history, only what is unknown or comes last can be an edit.
    last_turn = max((n for n, draft in enumerate(drafts) if draft.role == "user"), default=0)
    ids = {
        draft.given_id
        for position, draft in enumerate(drafts)
        if draft.given_id and (position >= last_turn or fingerprints[position].id_hash not in known)
    }
    namesakes = reader.messages_with_ids(session, ids) if ids else []
    if namesakes:
        held += [message.fingerprint for message in namesakes]
        known, fingerprints = {each.id_hash for each in held}, fingerprints_of(drafts, held)
    sent, erased_ids = {each.id_hash for each in fingerprints}, {each.id_hash for each in erased}
    # A host may shorten a tool's output under its id, which corrects nothing.
    latest = {(m.given_id, str(m.role)): m for m in namesakes if m.role != "tool"}
    new, edited = [], []
    for position, (draft, fingerprint) in enumerate(zip(drafts, fingerprints, strict=True)):
        old = latest.pop((draft.given_id, draft.role), None)
        is_known = fingerprint.id_hash is not None and fingerprint.id_hash in known
        may_return = live and fingerprint.id_hash not in erased_ids  # an edit can be undone
        if old and old.fingerprint.id_hash not in sent and (not is_known or may_return):
            edited.append((old, draft))
        elif is_known or position in resent:
            continue
        known.add(fingerprint.id_hash)
        new.append(draft)
    return new, edited


def _have_new_ids(reader: Reader, session: str, drafts: list[Message]) -> bool:
    """True of most messages, which are then new without being hashed."""
    ids = [draft.given_id for draft in drafts if draft.given_id]
    return not ids or (len(set(ids)) == len(ids) and not reader.messages_with_ids(session, ids))


def _said_live(
    added: Sequence[Message], history: bool, edited: Sequence[tuple[Message, Message]]
) -> screening.SaidAnew:
    """The user's words are their own and new, unless a host is copying an earlier message."""
    last_turn = max((message.seq for message in added if message.role == "user"), default=0)
    edited_ids = {draft.given_id for _, draft in edited}

    def said_anew(message: Message, sentence: str, link: Link) -> bool:
        is_earlier = message.seq < last_turn and (history or message.forked_from is not None)
        if is_earlier or message.given_id in edited_ids:
            return digest(sentence) not in {mark.digest for mark in link.marks}
        return message.parent is None  # a subagent's "user" is another agent

    return said_anew
