"""Finding what other sessions hold of one session: its subagents' work, and its forks' start."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from citemem.model.message import Message
from citemem.transcripts.erased import erased_fingerprints

if TYPE_CHECKING:
    from citemem.protocols.store import Reader

_UNIQUE_ID_CHARS = 16
"""A shorter message id, such as "1", may be given in two sessions by chance."""
_UNIQUE_TEXT_CHARS = 20
"""A shorter message, such as "Go ahead", may be said again in a fork."""


def copies_of(reader: Reader, session: str, own: Sequence[Message]) -> list[Message]:
    """`own` are the session's messages whose copies are wanted."""
    originals = {m.fingerprint.id_hash: m for m in own if len(m.given_id or "") >= _UNIQUE_ID_CHARS}
    sources = {message.forked_from for message in own}
    subagents, forks, found = defaultdict(set), defaultdict(set), []
    for message in reader.every_message():
        subagents[message.parent].add(message.session)
        forks[message.forked_from].add(message.session)
        # A fork that no host declared has the same ids, and is no older.
        original = originals.get(message.fingerprint.id_hash) if message.given_id else None
        if original and message.at >= original.at and message.session not in {session, *sources}:
            found.append(message)
    hashes = {each.content_hash for each in erased_fingerprints(reader, session)}
    hashes.update(message.fingerprint.content_hash for message in own)
    waiting, seen = [(session, True)], {session}
    while waiting:
        name, goes_whole = waiting.pop()
        for child in subagents[name] - seen if goes_whole else ():
            found += (messages := reader.messages(child))
            hashes.update(message.fingerprint.content_hash for message in messages)
            waiting.append((child, True))
            seen.add(child)
        for child in forks[name] - seen:
            found += _taken_over(reader.messages(child), hashes)
            waiting.append((child, False))
            seen.add(child)
    return found


def _taken_over(fork: Sequence[Message], hashes: Collection[str]) -> list[Message]:
    def is_copy(message: Message) -> bool:
        return message.fingerprint.content_hash in hashes

    start = list(takewhile(is_copy, fork))
    later = (m for m in fork[len(start) :] if len(m.whole.text) >= _UNIQUE_TEXT_CHARS)
    return [*start, *filter(is_copy, later)]
