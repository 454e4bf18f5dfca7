"""What is settled before a turn is logged: whose history it is, and whether to withhold it.

Two users may each have a session of one name, so a history is told by the questions in it. A run
that is not remembered is checked like any other, and writes nothing.
"""

import logging

from citemem.errors import ScopeError
from citemem.hosting.capture import Capture
from citemem.memory import Memory
from citemem.protocols.store import Reader
from citemem.transcripts import resent, turn_hashes
from citemem.transcripts.history import History

log = logging.getLogger("citemem")
_ANOTHER_USERS = "This history is another user's. Give each user their own sessions."
_QUESTIONS_CHECKED = 48
_ASKERS_OF_A_COMMON_NAME = 8
"""A name that so many use, such as "default", is no key to a stored history. Nobody claims it."""
_REFUSED = ""
"""Stands for the asker of a question that was refused. A host may have stored it all the same."""


def admit(capture: Capture, history: History, *, remember: bool, claim: bool) -> None:
    """Checks whose the history is. Then it withholds the last turn, or may claim it."""
    check_owner(capture, history, remember=remember)
    if not remember:
        _withhold(capture, history)
    elif claim:
        _claim_question(capture, history)


def check_owner(
    capture: Capture, history: History, *, remember: bool, is_past: bool = False
) -> None:
    """Raises `ScopeError` if another user asked the earlier questions: all, if it `is_past`."""
    memory, session, live = capture.memory, capture.session, capture.live
    if history.question is None or capture.delegated or resent.has_derived_name(session):
        return
    if live.admitted == (anchor := history.anchor(history.question)):
        return
    # Nobody else can have written in a history that has only gained the one question.
    is_next_turn = [live.admitted] == list(map(history.anchor, history.questions[-2:-1]))
    if live.claims is None or not is_next_turn:
        live.claims = _claims(memory, session)
    claims, me = live.claims, turn_hashes.of_asker(session, memory.user)
    if len({asker for _, asker in claims}) >= _ASKERS_OF_A_COMMON_NAME:
        live.admitted, live.needs_claim = anchor, False
        return
    mine = {each for each, asker in claims if asker == me}
    others = {each for each, asker in claims if asker not in (me, _REFUSED)}
    live.refused = {each for each, asker in claims if asker == _REFUSED}

    checked = history.questions[-_QUESTIONS_CHECKED:] if claims else [history.question]
    hashes = [turn_hashes.of_question(history.redacted(at)) for at in checked]
    # Anyone may say the same words anew, but not under the same id.
    last_id = turn_hashes.of_id(history.messages[history.question])
    earlier = last_id.union(*(hashes if is_past else hashes[:-1]))

    def asked_them_too(reader: Reader) -> bool:
        questions = zip(checked, hashes, strict=True)
        return is_logged(reader, capture, history, [at for at, h in questions if h & others])

    if earlier & others and not earlier & mine and not memory._store.read(asked_them_too):
        if remember and not hashes[-1] & others:
            _claim(memory, session, hashes[-1], _REFUSED)
        raise ScopeError(_ANOTHER_USERS)
    # Hosts trim old turns, so a claim is renewed once it is among the oldest third.
    live.needs_claim = not any(each & mine for each in hashes[len(hashes) // 3 :])
    live.admitted = anchor


def check_past(capture: Capture, history: History) -> None:
    """As `check_owner`, for a history that is handed over apart from the turn that follows it."""
    check_owner(capture, history, remember=False, is_past=bool(history) and history.is_answered)


def _claim_question(capture: Capture, history: History) -> None:
    """Records who asked the last question, if `check_owner` found that this is due."""
    live, session = capture.live, capture.session
    if live.needs_claim and history.question is not None and _makes_claims(capture.memory):
        live.needs_claim, live.claims = False, None
        hashes = turn_hashes.of_question(history.redacted(history.question))
        _claim(capture.memory, session, hashes, turn_hashes.of_asker(session, capture.memory.user))


def check_id(memory: Memory, id: str) -> None:
    """As `check_owner`, for the id of a history that only a provider can read."""
    askers = {asker for _, asker in _claims(memory, id)}
    if askers and turn_hashes.of_asker(id, memory.user) not in askers:
        raise ScopeError(_ANOTHER_USERS)


def claim_id(memory: Memory, id: str) -> None:
    if (own := ("", turn_hashes.of_asker(id, memory.user))) not in _claims(memory, id):
        _claim(memory, id, {own[0]}, own[1])


def _withhold(capture: Capture, history: History) -> None:
    """Notes the last turn, so that this process knows it when it is resent."""
    if (position := history.question) is None:
        return
    memory, live = capture.memory, capture.live
    if live.cursor and live.cursor.anchor.position >= position:
        live.cursor = None
    hashes = {turn_hashes.of_cut_turn(capture.session)}
    while position >= 0 and history.asks(position):  # A turn may open with several messages.
        hashes |= turn_hashes.of_question(history.redacted(position))
        position -= 1
    for each in hashes:
        memory._runtime.withheld.set((memory.user, each), True)


def is_logged(reader: Reader, capture: Capture, history: History, positions: list[int]) -> bool:
    """Whether this user's own transcript has these messages."""
    held = {fingerprint.content_hash for fingerprint in reader.fingerprints(capture.session)}
    drafts = capture.drafts(history.messages[at] for at in positions)
    return all(draft.fingerprint.content_hash in held for draft in drafts)


def _claims(memory: Memory, session: str) -> list[tuple[str, str]]:
    try:
        return turn_hashes.claims(memory._store, session)
    except Exception as error:
        log.warning("It could not be read whose session this is: %s", error)
        return []


def _makes_claims(memory: Memory) -> bool:
    return memory.user is not None and memory.settings.keeps_transcripts


def _claim(memory: Memory, session: str, hashes: set[str], asker: str) -> None:
    if _makes_claims(memory):
        try:
            turn_hashes.claim(memory._store, session, hashes, asker)
        except Exception as error:
            log.warning("It could not be stored whose session this is: %s", error)
