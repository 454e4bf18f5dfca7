"""Recording that a session was shown outside text which its transcript does not hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.model.ids import state_key

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader


def mark(changes: Changes, session: str) -> None:
    changes.state["counters", _key(session)] = {"outside": 1}


def is_marked(reader: Reader, session: str) -> bool:
    return bool(reader.state("counters", _key(session)))


def _key(session: str) -> str:
    return f"outside-{state_key(session)}"
