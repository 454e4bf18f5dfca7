"""Dropping old messages, for the `keep_days` setting."""

from __future__ import annotations

from collections import defaultdict
from datetime import timedelta
from typing import TYPE_CHECKING

from citemem import clock
from citemem.entries.removal import Removal
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Message

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore


def expire(store: ScopedStore) -> None:
    """Drops the turns older than `keep_days` that no entry cites, even a forgotten one."""
    days = min(store.settings.keep_days or 0, 500_000)
    cutoff, whole = clock.now() - timedelta(days=days), store.whole_user()

    def expired(reader: Reader) -> list[Message]:
        old = {session.id for session in reader.sessions() if session.started < cutoff}
        ranges, found = _cited_ranges(reader) if old else {}, []
        for session in old:
            messages, cited = reader.messages(session), ranges.get(session, ())
            kept = {
                m.turn for m in messages if any(first <= m.seq <= last for first, last in cited)
            }
            found += [m for m in messages if m.at < cutoff and m.turn not in kept]
        return found

    def job(reader: Reader, changes: Changes) -> None:
        Removal(reader, changes, expired(reader)).finish([])
        changes.erased_texts.clear()  # a copy that someone keeps must not hold this up

    if days and whole.read(expired):
        whole.write(job)


def _cited_ranges(reader: Reader) -> dict[str, set[tuple[int, int]]]:
    """By session. The digests are not checked, since a cited message may have been edited."""
    links, ranges = reader.links().values(), defaultdict(set)
    for citing in (reader.entries(ENTRY_KINDS), reader.history(), links):
        for citation in (citation for each in citing for citation in each.citations):
            if citation.digest:
                ranges[citation.session].add((citation.start, citation.end))
    for session, turn in (turn for link in links for turn in link.turns):
        ranges[session].add((turn, turn))
    return ranges
