"""How far each session has been distilled, and when to try a failed pass again."""

import time
from typing import NamedTuple

from citemem.model.ids import state_key
from citemem.model.message import Session
from citemem.protocols.store import Changes, Reader

MOST_FAILURES = 6
"""After this many failures in a row, a session waits for an explicit `distill`."""
FIRST_WAIT = 30.0
"""Seconds before the first retry. Each later wait is four times as long."""


class Cursor(NamedTuple):
    done: int = 0
    """The `seq` of the last message that was distilled whole."""
    offset: int = 0
    """How many characters of the next message were distilled, if it needs several windows."""
    failures: int = 0
    """How many passes in a row have failed."""
    retry_at: float = 0.0

    def failed(self) -> "Cursor":
        wait = FIRST_WAIT * 4 ** min(self.failures, MOST_FAILURES)
        return self._replace(failures=self.failures + 1, retry_at=time.time() + wait)

    @property
    def given_up(self) -> bool:
        return self.failures >= MOST_FAILURES

    @property
    def is_due(self) -> bool:
        return not self.given_up and self.retry_at <= time.time()


def read(reader: Reader, session: str, project: str | None) -> Cursor:
    key = state_key(session, project)
    return Cursor(**reader.state("cursors", key).get(key, {}))


def write(changes: Changes, session: str, project: str | None, cursor: Cursor) -> None:
    changes.state["cursors", state_key(session, project)] = cursor._asdict()


def pending(reader: Reader, only: str | None = None) -> list[tuple[Session, Cursor]]:
    """The sessions that have new messages, oldest first, so that later ones correct them.

    `only` limits them to the session of that name.
    """
    sessions = [session for session in reversed(reader.sessions()) if only in (None, session.id)]
    if only is None:
        stored = reader.state("cursors")
        found = [(s, Cursor(**stored.get(state_key(s.id, s.project), {}))) for s in sessions]
    else:
        found = [(s, read(reader, s.id, s.project)) for s in sessions]
    return [(session, cursor) for session, cursor in found if cursor.done < session.last_seq]
