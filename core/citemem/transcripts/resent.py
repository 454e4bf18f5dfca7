"""Recognising the messages that a host has sent before."""

from __future__ import annotations

from collections.abc import Sequence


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
