"""What is settled before a turn is logged: whose history it is, and whether to withhold it.

Two users may each have a session of one name, so a history is told by the questions in it. A run
that is not remembered is checked like any other. It writes nothing, so only its process knows it.
"""

import logging
from collections.abc import Iterable

from citemem.errors import ScopeError
from citemem.hosting.capture import Capture
from citemem.memory import Memory
from citemem.protocols.store import Reader
from citemem.transcripts import resent, turn_hashes
from citemem.transcripts.history import History
from citemem.transcripts.turn_hashes import REFUSED

log = logging.getLogger("citemem")
_ANOTHER_USERS = "This history is another user's. Give each user their own sessions."
_QUESTIONS_CHECKED = 48
_ASKERS_OF_A_COMMON_NAME = 8
"""A name that so many use, such as "default", is no key to a stored history. Nobody claims it."""


def admit(capture: Capture, history: History, *, remember: bool, claim: bool) -> None:
    """Checks whose the history is. Then it withholds the last turn, or may claim it."""
    check_owner(capture, history, remember=remember)
    if not remember:
        _withhold(capture, history)
    if claim:
        _claim_question(capture, history, remember)


def check_owner(
    capture: Capture, history: History, *, remember: bool, is_past: bool = False
) -> None:
    """Raises `ScopeError` if another user asked the earlier questions: all, if it `is_past`."""
    memory, session, live = capture.memory, capture.session, capture.live
    if history.question is None or not _has_owner(capture):
        return
    if live.admitted == (anchor := history.anchor(history.question)):
        return
    # Nobody else can have written in a history that has only gained the one question.
    is_next_turn = [live.admitted] == list(map(history.anchor, history.questions[-2:-1]))
    if live.claims is None or not is_next_turn:
        live.claims = _stored_claims(memory, session)
    claims = [*live.claims, *_unstored_claims(memory, session)]
    me = turn_hashes.of_asker(session, memory.user)
    if len({asker for _, asker in claims}) >= _ASKERS_OF_A_COMMON_NAME:
        live.admitted, live.needs_claim = anchor, False
        return
    mine = {each for each, asker in claims if asker == me}
    others = {each for each, asker in claims if asker not in (me, REFUSED)}
    live.refused = {each for each, asker in claims if asker == REFUSED} - mine
    if others and not mine:  # Trimming may have left nothing but what was refused before.
        others |= live.refused

    checked = history.questions[-_QUESTIONS_CHECKED:] if claims else [history.question]
    hashes = [turn_hashes.of_question(history.redacted(at)) for at in checked]
    # Anyone may say the same words anew, but not under the same id.
    last_id = turn_hashes.of_id(history.messages[history.question])
    earlier = last_id.union(*(hashes if is_past else hashes[:-1]))

    def asked_them_too(reader: Reader) -> bool:
        questions = zip(checked, hashes, strict=True)
        return is_logged(reader, capture, history, [at for at, h in questions if h & others])

    if earlier & others and not earlier & mine and not memory._store.read(asked_them_too):
        if not is_past:
            note_refusal(capture, history, remember=remember)
        raise ScopeError(_ANOTHER_USERS)
    # Hosts trim old turns, so a claim is renewed once it is among the oldest third.
    stored = {each for each, asker in live.claims if asker == me}
    live.needs_claim = not any(each & stored for each in hashes[len(hashes) // 3 :])
    live.admitted = anchor


def note_refusal(capture: Capture, history: History, *, remember: bool) -> None:
    """Records the input of a refused run, so that the history's owner is never given it."""
    capture.live.admitted = capture.live.claims = None
    if _has_owner(capture):
        hashes = _hashes(history, history.last_input)
        _claim(capture.memory, capture.session, hashes, REFUSED, remember)


def refused_positions(capture: Capture, history: History) -> list[int]:
    """Where an admitted history holds what another user was refused."""
    if not (refused := capture.live.refused):
        return []
    found = [at for at in history.questions[:-1] if _hashes(history, [at]) & refused]
    if not found:
        return []
    # The user may have said the same words.
    unlogged = capture.read(lambda reader: _unlogged(reader, capture, history, found))
    return found if unlogged is None else unlogged


def note_unchecked(memory: Memory, history: History, run: str) -> None:
    """Until `note_passed`, this process takes the last input for blocked when it is resent."""
    unchecked = memory._runtime.unchecked
    for position in history.last_input:
        for each in _hashes(history, [position]):
            # An earlier run's blocked input has no reply, and so looks like part of this one.
            if position == history.question or not unchecked.get((memory.user, each)):
                unchecked.set((memory.user, each), run)


def note_passed(memory: Memory, history: History, run: str | None) -> None:
    unchecked = memory._runtime.unchecked
    for each in _hashes(history, history.last_input):
        if unchecked.get((memory.user, each)) == run:
            unchecked.set((memory.user, each), "")


def check_past(capture: Capture, history: History) -> None:
    """As `check_owner`, for a history that is handed over apart from the turn that follows it."""
    check_owner(capture, history, remember=False, is_past=bool(history) and history.is_answered)


def _claim_question(capture: Capture, history: History, remember: bool) -> None:
    """Records who asked the last question, if `check_owner` found that this is due."""
    memory, session, live = capture.memory, capture.session, capture.live
    if live.needs_claim and history.question is not None:
        if remember:
            live.needs_claim, live.claims = False, None
        hashes = _hashes(history, [history.question])
        _claim(memory, session, hashes, turn_hashes.of_asker(session, memory.user), remember)


def check_id(memory: Memory, id: str) -> None:
    """As `check_owner`, for the id of a history that only a provider can read."""
    askers = {asker for _, asker in [*_stored_claims(memory, id), *_unstored_claims(memory, id)]}
    if askers and turn_hashes.of_asker(id, memory.user) not in askers:
        raise ScopeError(_ANOTHER_USERS)


def claim_id(memory: Memory, id: str, *, remember: bool) -> None:
    if (own := ("", turn_hashes.of_asker(id, memory.user))) not in _stored_claims(memory, id):
        _claim(memory, id, {own[0]}, own[1], remember)


def _withhold(capture: Capture, history: History) -> None:
    """Notes the last turn, so that this process knows it when it is resent."""
    if (position := history.question) is None:
        return
    memory, live = capture.memory, capture.live
    if live.cursor and live.cursor.anchor.position >= position:
        live.cursor = None
    for each in {turn_hashes.of_cut_turn(capture.session), *_hashes(history, history.last_input)}:
        memory._runtime.withheld.set((memory.user, each), True)


def is_logged(reader: Reader, capture: Capture, history: History, positions: list[int]) -> bool:
    """Whether this user's own transcript has these messages."""
    return not _unlogged(reader, capture, history, positions)


def _unlogged(reader: Reader, capture: Capture, history: History, among: list[int]) -> list[int]:
    held = {fingerprint.content_hash for fingerprint in reader.fingerprints(capture.session)}
    drafts = {at: capture.drafts([history.messages[at]]) for at in among}
    return [at for at in among if any(d.fingerprint.content_hash not in held for d in drafts[at])]


def _hashes(history: History, positions: Iterable[int]) -> set[str]:
    return {each for at in positions for each in turn_hashes.of_question(history.redacted(at))}


def _has_owner(capture: Capture) -> bool:
    """Whether the session's name is one that a host keeps a history under."""
    return not capture.delegated and not resent.has_derived_name(capture.session)


def _unstored_claims(memory: Memory, session: str) -> list[tuple[str, str]]:
    return memory._runtime.claims.get(session) or []


def _stored_claims(memory: Memory, session: str) -> list[tuple[str, str]]:
    try:
        return turn_hashes.claims(memory._store, session)
    except Exception as error:
        log.warning("It could not be read whose session this is: %s", error)
        return []


def _claim(memory: Memory, session: str, hashes: set[str], asker: str, remember: bool) -> None:
    if memory.user is None:
        return
    if remember and memory.settings.keeps_transcripts:
        try:
            turn_hashes.claim(memory._store, session, hashes, asker)
            return
        except Exception as error:
            log.warning("It could not be stored whose session this is: %s", error)
    known = _unstored_claims(memory, session)
    memory._runtime.claims.set(session, turn_hashes.extended(known, hashes, asker))
