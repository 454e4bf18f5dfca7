"""Recognising the messages that a host has sent before."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from itertools import count, takewhile

from citemem.model.ids import digest
from citemem.model.message import Fingerprint, Message
from citemem.protocols.store import Reader
from citemem.transcripts.erased import erased_fingerprints, fingerprints_in
from citemem.transcripts.normalize import HANDOFF

TAIL = 6
"""How many messages at the end of a history are enough to recognise it."""
_DERIVED_NAME = re.compile("chat-[0-9a-f]{12}")
_UUID7 = "([0-9a-f]{8}-[0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"
_MADE_UP = re.compile(f"{_DERIVED_NAME.pattern}|{_UUID7}")
"""A name from `derived_name`, or one that a framework makes up for a run that is given none."""
_FRESH_SECONDS = 2
_RECENT_SESSIONS = 50


def overlap(stored: Sequence[str], resent: Sequence[str]) -> int:
    """How many of the resent messages, from their start, are already stored.

    Hosts trim old messages, leave out tool output and regenerate replies, so the resent ones need
    only appear in order.
    """
    remaining, found = iter(stored), 0
    while found < len(resent) and resent[found] in remaining:
        found += 1
    if resent[:found] == stored[:found]:
        return found
    # What follows the last stored message is new, even if the same words were said before.
    return next((n for n in range(found, 0, -1) if resent[n - 1] == stored[-1]), found)


def fingerprints_of(drafts: Sequence[Message], held: Sequence[Fingerprint]) -> list[Fingerprint]:
    """A redacted draft is also known by the text that it was given with, if that is held.

    The host may be handing back what was stored, or the session may be older than `redact`.
    """
    if not any(draft.redacted for draft in drafts):
        return [draft.fingerprint for draft in drafts]
    hashes = set(_content_hashes(held))
    return [d.given_as if d.given_as.content_hash in hashes else d.fingerprint for d in drafts]


def resent_positions(
    reader: Reader,
    session: str,
    held: list[Fingerprint],
    erased: list[Fingerprint],
    history: list[Fingerprint],
) -> set[int]:
    """The positions in a history of the messages that are already held, or were erased."""
    stored, sent = _content_hashes(held), _content_hashes(history)
    start = overlap(stored, sent)
    # A host may also alter or add a message in the middle. What follows is no newer for that.
    unmatched = Counter(stored) - Counter(sent[:start])
    later = set()
    for position in range(start, len(sent)):
        if unmatched[sent[position]] > 0:
            unmatched[sent[position]] -= 1
            later.add(position)
    if later:
        # A lone match may be the same words said anew, so it counts only beside another match.
        # An erased or forgotten message is never logged again.
        hidden = [message.fingerprint for message in reader.messages(session) if message.hidden]
        removed, same_start = set(_content_hashes([*erased, *hidden])), stored[0] == sent[0]
        later = {n for n in later if sent[n] in removed or (same_start and {n - 1, n + 1} & later)}
    return {*range(start), *later}


def not_yet_logged(
    reader: Reader, session: str, drafts: list[Message], after: int
) -> list[Message]:
    """What the transcript lacks of the history that a model is being sent.

    `drafts` is all of that history if `after` is 0, or else what follows message `after`.
    """
    erased = [each for each in erased_fingerprints(reader, session) if each.seq > after]
    if after:
        stored = [message.fingerprint for message in reader.messages(session, after + 1)]
    else:
        stored = reader.fingerprints(session)
    held = sorted([*erased, *stored], key=lambda fingerprint: fingerprint.seq)
    sent = fingerprints_of(drafts, held)
    resent = resent_positions(reader, session, held, erased, sent)
    if held:
        resent |= _answer_moved_down(drafts, sent, resent, held[-1])
    # A handoff holds nothing, and logged late it would only put the turn out of order.
    resent |= {n for n in range(max(resent, default=0)) if drafts[n].text == HANDOFF}
    if not after and has_derived_name(session):
        # It may have been erased under another name, before its start was trimmed away.
        erased_anywhere = _erased_in_any_session(reader)
        resent |= {n for n, each in enumerate(sent) if each.content_hash in erased_anywhere}
    if drafts[-1].role == "user" and _content_hashes(held[-1:]) != _content_hashes(sent[-1:]):
        resent.discard(len(drafts) - 1)  # The words were answered before, and are said again.
    return [draft for position, draft in enumerate(drafts) if position not in resent]


def _answer_moved_down(
    drafts: list[Message], sent: list[Fingerprint], resent: set[int], last: Fingerprint
) -> set[int]:
    """Where the last logged message is, if its turn comes back with steps that were left out."""
    start = next(n for n in count() if n not in resent)
    if start and sent[start - 1].content_hash == last.content_hash:
        return set()
    rest_of_turn = takewhile(lambda n: drafts[n].role != "user", range(start, len(drafts)))
    return set([n for n in rest_of_turn if sent[n].content_hash == last.content_hash][-1:])


def count_visible(reader: Reader, session: str, oldest: list[Message], at_least: int) -> int:
    """How many of a session's latest messages a model sees, if `oldest` is the first."""
    if not oldest or (last := reader.last(session)) is None:
        return 0
    wanted = oldest[-1].fingerprint.content_hash
    if wanted in _content_hashes([m.fingerprint for m in reader.messages(session, 1, 1)]):
        return last.seq
    copies = (each.seq for each in reader.fingerprints(session) if each.content_hash == wanted)
    counts = [last.seq - seq + 1 for seq in copies]
    return min((count for count in counts if count >= at_least), default=at_least)


def derived_name(opening: Sequence[Message]) -> str:
    """The name of a session that its host gave none, from its first user message."""
    return "chat-" + digest(*(message.fingerprint.content_hash for message in opening), size=6)


def has_derived_name(session: str) -> bool:
    return bool(_DERIVED_NAME.fullmatch(session))


def is_fresh_uuid(session: str | None) -> bool:
    """Whether it is a UUID whose time, in version 7's first 48 bits, is this very moment."""
    if not (found := re.fullmatch(_UUID7, session or "")):
        return False
    return abs(time.time() - int(found[1].replace("-", ""), 16) / 1000) < _FRESH_SECONDS


def session_ending_with(reader: Reader, tail: Sequence[Message], likeliest: str) -> str:
    """The recent unnamed session that holds the end of a history, or else `likeliest`."""
    wanted = {message.fingerprint.content_hash for message in tail}

    def holds(session: str) -> bool:
        last = reader.last(session)
        recent = reader.messages(session, last.seq - 4 * TAIL) if last else []
        return wanted <= {message.fingerprint.content_hash for message in recent}

    if len(wanted) < 2 or holds(likeliest):
        return likeliest
    unnamed = [session.id for session in reader.sessions() if _MADE_UP.fullmatch(session.id)]
    return next(filter(holds, unnamed[:_RECENT_SESSIONS]), likeliest)


def _erased_in_any_session(reader: Reader) -> set[str]:
    records = reader.state("erased").values()
    return {each.content_hash for record in records for each in fingerprints_in(record)}


def _content_hashes(fingerprints: Sequence[Fingerprint]) -> list[str]:
    return [fingerprint.content_hash for fingerprint in fingerprints]
