"""Everything about a user's memory that a person should look at."""

from citemem.distill import cursors
from citemem.entries import citations
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.problem import Problem
from citemem.protocols.store import Reader
from citemem.scoped_store import ScopedStore


def problems(store: ScopedStore) -> list[Problem]:
    return [*store.backend.problems(store.scope), *store.whole_user().read(_of_memory)]


def _of_memory(reader: Reader) -> list[Problem]:
    broken = [
        Problem(f"{entry.kind} {entry.id}, citation {position}", passage.explanation)
        for entry in reader.entries(ENTRY_KINDS)
        for position, citation in enumerate(entry.citations)
        if (passage := citations.passage(reader, citation)).status in ("changed", "missing")
    ]
    failed = [
        Problem(
            f"session {session.id}",
            f"its last {cursor.failures} distillation passes failed; see the distillation log",
        )
        for session, cursor in cursors.pending(reader)
        if cursor.failures
    ]
    return broken + failed
