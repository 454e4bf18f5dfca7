"""Reading the latest part of a session."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.model.message import Message
from citemem.transcripts.erased import erased_fingerprints

if TYPE_CHECKING:
    from citemem.protocols.store import Reader


def current_turn(reader: Reader, session: str | None) -> list[Message]:
    """The session's last user message and the replies so far."""
    last = reader.last(session) if session is not None else None
    if last is None or not reader.scope.sees(last.project):
        return []
    if any(erased.seq > last.seq for erased in erased_fingerprints(reader, last.session)):
        return []
    return reader.messages(last.session, last.turn)
