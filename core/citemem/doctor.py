"""Everything about a user's memory that a person should look at."""

import os

from citemem.distill import cursors
from citemem.entries import citations
from citemem.errors import Error
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.problem import Problem
from citemem.protocols.store import Reader
from citemem.scoped_store import ScopedStore, Space

_NO_TRANSCRIPT = "the cited session is not in this store, as is usual in a git clone"


def problems(store: ScopedStore) -> list[Problem]:
    own = [*store.backend.problems(store.scope), *store.whole_user().read(_of_memory)]
    return [*own, *(problem for space in store.spaces for problem in _of_space(space))]


def _of_space(space: Space) -> list[Problem]:
    """Whether it can be read at all. The space's own `problems` has the rest."""
    where = f"the shared space {space.name}"
    try:
        space.store.read(lambda reader: reader.generation())
    except Error as error:
        return [Problem(where, str(error))]
    folder = space.place or ""
    is_missing = os.path.isabs(folder) and not os.path.isdir(folder)
    return [Problem(where, f"there is no folder {folder}")] if is_missing else []


def _of_memory(reader: Reader) -> list[Problem]:
    broken: list[Problem] = []
    for entry in reader.entries(ENTRY_KINDS):
        for position, citation in enumerate(entry.citations):
            passage = citations.passage(reader, citation)
            where = f"{entry.kind} {entry.id}, citation {position}"
            if passage.status == "missing" and reader.last(citation.session) is None:
                broken.append(Problem(where, _NO_TRANSCRIPT, minor=True))
            elif passage.status in ("changed", "missing"):
                broken.append(Problem(where, passage.explanation))
    failed = [
        Problem(
            f"session {session.id}",
            f"its last {cursor.failures} distillation passes failed; see the distillation log",
        )
        for session, cursor in cursors.pending(reader)
        if cursor.failures
    ]
    return broken + failed
