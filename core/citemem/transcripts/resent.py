"""Recognising the messages that a host has sent before."""

from collections import Counter
from collections.abc import Sequence

from citemem.model.message import Fingerprint
from citemem.protocols.store import Reader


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


def resent_positions(
    reader: Reader,
    session: str,
    held: list[Fingerprint],
    gone: list[Fingerprint],
    history: list[Fingerprint],
) -> set[int]:
    """The positions in a history of the messages that are already held, or were erased."""
    stored, said = [mark.content_hash for mark in held], [mark.content_hash for mark in history]
    start = overlap(stored, said)
    # A host may also alter or add a message in the middle. What follows is no newer for that.
    spare = Counter(stored) - Counter(said[:start])
    again = set()
    for position in range(start, len(said)):
        if spare[said[position]] > 0:
            spare[said[position]] -= 1
            again.add(position)
    if again:
        # A lone match may be the same words said anew, but what was taken away stays away.
        hidden = [message.fingerprint for message in reader.messages(session) if message.hidden]
        removed, whole = {mark.content_hash for mark in [*gone, *hidden]}, stored[0] == said[0]
        again = {n for n in again if said[n] in removed or (whole and {n - 1, n + 1} & again)}
    return {*range(start), *again}
