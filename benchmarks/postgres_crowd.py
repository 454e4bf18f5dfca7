"""Fills a PostgreSQL store with users. It goes on from where an earlier run stopped."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle

from benchmarks.conversations import Json
from benchmarks.filler import Filler
from citemem import Memory
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.transcripts import normalize
from citemem.transcripts.append import append

SMALL, LARGE = 1_000, 100_000
"""Messages of an ordinary user, and of the one large user."""
LARGE_USER = "large"
Drafts = dict[str, list[Message]]


def fill(url: str, filler: Filler, users: int) -> None:
    """The large user, and all but one of `users`: each timing brings its own."""
    with Memory(url) as memory:
        names = [f"user-{number}" for number in range(1, users)]
        present = set(memory.users())
        if present >= {LARGE_USER, *names}:
            return
        sessions = list(filler.sessions(LARGE))
        if LARGE_USER not in present:
            _store(memory.scoped(user=LARGE_USER), _drafts(memory, sessions))
        histories = (_drafts(memory, history) for history in _cut(sessions, SMALL))
        for name, history in zip(names, cycle(histories), strict=False):
            if name not in present:
                _store(memory.scoped(user=name), history)


def _cut(sessions: Iterable[Json], size: int) -> Iterator[list[Json]]:
    """Histories of exactly `size` messages."""
    history, room = [], size
    for session in sessions:
        left = session["messages"]
        while left:
            taken, left = left[:room], left[room:]
            history.append({"id": session["id"], "messages": taken})
            if not (room := room - len(taken)):
                yield history
                history, room = [], size


def _drafts(memory: Memory, sessions: Iterable[Json]) -> Drafts:
    return {
        each["id"]: normalize.drafts(memory._store, each["id"], None, each["messages"])
        for each in sessions
    }


def _store(memory: Memory, history: Drafts) -> None:
    memory._store.write(partial(_append, history))


def _append(history: Drafts, reader: Reader, changes: Changes) -> None:
    for session, drafts in history.items():
        append(reader, changes, session, drafts, False)
