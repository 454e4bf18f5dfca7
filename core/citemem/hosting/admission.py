"""What is settled before a turn is logged: whose history it is, and whether to withhold it.

Two users may each have a session of one name, so a history is told by the questions in it.
"""

import logging
from collections.abc import Callable
from dataclasses import replace

from citemem.errors import ScopeError
from citemem.hosting.capture import Capture
from citemem.memory import Memory
from citemem.model.ids import digest
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.transcripts import resent, turn_hashes
from citemem.transcripts.history import History

log = logging.getLogger("citemem")
_ANOTHER_USERS = "This history is another user's. Give each user their own sessions."
_QUESTIONS_CHECKED = 48
_REFUSED = ""
"""Stands for the asker of a question that was refused. A host may have stored it all the same."""


def check_owner(capture: Capture, history: History) -> None:
    """Raises `ScopeError` if another user asked the earlier questions. Claims the new one."""
    memory, session, live = capture.memory, capture.session, capture.live
    if history.question is None or capture.delegated or resent.has_derived_name(session):
        return
    if live.admitted == (anchor := history.anchor(history.question)):
        return
    if (claims := _claims(memory, session)) is None:
        return
    me = digest(session, memory.user)
    mine = {each for each, asker in claims if asker == me}
    others = {each for each, asker in claims if asker not in (me, _REFUSED)}
    live.refused = {each for each, asker in claims if asker == _REFUSED}

    questions = [history.redacted(at) for at in history.questions[-_QUESTIONS_CHECKED:]]
    is_new = history.question == history.newest
    hashes = list(map(turn_hashes.of_question, questions))
    # Anyone may say the same words anew, but not under the same id.
    earlier = turn_hashes.of_id(questions[-1]).union(*(hashes[:-1] if is_new else hashes))

    def asked_them_too(reader: Reader) -> bool:
        return _is_logged(reader, capture, history, others)

    if earlier & others and not earlier & mine and not memory._store.read(asked_them_too):
        if is_new and not turn_hashes.of_id(questions[-1]) & others:
            refused = turn_hashes.of_question(history.messages[history.question])
            _claim(memory, session, refused, _REFUSED)
        raise ScopeError(_ANOTHER_USERS)
    # Hosts trim old turns, so a claim is renewed once it is among the oldest third.
    has_recent_claim = any(each & mine for each in hashes[len(hashes) // 3 :])
    if is_new and memory.user is not None and not has_recent_claim:
        _claim(memory, session, hashes[-1], me)
    live.admitted = anchor


def check_id(memory: Memory, id: str) -> None:
    """As `check_owner`, for the id of a history that only a provider can read."""
    askers = {asker for _, asker in _claims(memory, id) or ()}
    if not askers:
        claim_id(memory, id)
    elif digest(id, memory.user) not in askers:
        raise ScopeError(_ANOTHER_USERS)


def claim_id(memory: Memory, id: str) -> None:
    if memory.user is not None:
        _claim(memory, id, {digest(id)}, digest(id, memory.user))


def withhold(capture: Capture, history: History) -> None:
    """Notes the last turn of a run that is not remembered, to know it when it is resent."""
    if (position := history.question) is None:
        return
    memory, live = capture.memory, capture.live
    if live.cursor and live.cursor.anchor.position >= position:
        live.cursor = None
    hashes = {turn_hashes.of_cut_turn(capture.session)}
    while position >= 0 and history.asks(position):  # A turn may open with several messages.
        hashes |= turn_hashes.of_question(history.messages[position])
        position -= 1
    known = memory._runtime.withheld
    if all(known.get((memory.user, each)) for each in hashes):
        return

    def job(reader: Reader, changes: Changes) -> None:
        turn_hashes.withhold(reader, changes, hashes)

    is_stored = _try_to_store(memory._store, job)
    for each in hashes:
        known.set((memory.user, each), is_stored)


def was_withheld(reader: Reader, capture: Capture, history: History) -> bool:
    """Whether the last turn began in a run that was not remembered."""
    if history.question is None:
        return False
    hashes = turn_hashes.of_question(history.messages[history.question])
    is_listed = bool(capture.withheld_among(reader, hashes))
    return is_listed and not _is_logged(reader, capture, history, hashes)


def _claims(memory: Memory, session: str) -> list[tuple[str, str]] | None:
    try:
        return _everyones(memory).read(lambda reader: turn_hashes.claims(reader, session))
    except Exception as error:
        log.warning("It could not be read whose session this is: %s", error)
        return None


def _claim(memory: Memory, session: str, hashes: set[str], asker: str) -> None:
    def job(reader: Reader, changes: Changes) -> None:
        turn_hashes.claim(reader, changes, session, hashes, asker)

    _try_to_store(_everyones(memory), job)


def _everyones(memory: Memory) -> ScopedStore:
    return replace(memory._store, scope=Scope(upkeep=False))


def _is_logged(reader: Reader, capture: Capture, history: History, hashes: set[str]) -> bool:
    """Whether this user's own transcript has the questions with these hashes."""
    drafts = capture.drafts(
        history.messages[at]
        for at in history.questions
        if any(
            turn_hashes.of_question(q) & hashes
            for q in (history.messages[at], history.redacted(at))
        )
    )
    held = {fingerprint.content_hash for fingerprint in reader.fingerprints(capture.session)}
    return all(draft.fingerprint.content_hash in held for draft in drafts)


def _try_to_store(store: ScopedStore, job: Callable[[Reader, Changes], None]) -> bool:
    try:
        store.write(job)
    except Exception as error:
        log.warning("A turn's hash was not stored, so only this process knows the turn: %s", error)
        return False
    return True
