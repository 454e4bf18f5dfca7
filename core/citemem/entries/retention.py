"""Dropping old messages, for the `keep_days` setting."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from citemem import clock
from citemem.entries import citations
from citemem.entries.erasure import Erased, erase_messages
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Message

if TYPE_CHECKING:
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore


def expire(store: ScopedStore) -> Erased:
    """Drops the turns older than `keep_days` that no entry cites, even a forgotten one."""
    days = min(store.settings.keep_days or 0, 500_000)
    cutoff, whole = clock.now() - timedelta(days=days), store.whole_user()

    def expired(reader: Reader) -> list[Message]:
        old = {session.id for session in reader.sessions() if session.started < cutoff}
        if not old:
            return []
        known = [*reader.entries(ENTRY_KINDS), *reader.history()]
        cited = {c for entry in known for c in entry.citations if c.session in old}
        # A turn that was edited by hand no longer matches its digest, but is still tied.
        kept = set(citations.cited_turns(reader, cited)).union(*reader.ties().values())
        return [
            message
            for session in old
            for message in reader.messages(session)
            if message.at < cutoff and (session, message.turn) not in kept
        ]

    if not days or not whole.read(expired):
        return Erased(0, 0, [])
    return whole.write(lambda reader, changes: erase_messages(reader, changes, expired(reader), []))
