"""A store as one scope sees it: what `Memory` hands to the module for each job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from citemem.model.scope import Scope
    from citemem.protocols.retriever import Retriever
    from citemem.protocols.store import Changes, Reader, Store
    from citemem.settings import Settings

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ScopedStore:
    backend: Store
    scope: Scope
    settings: Settings
    retriever: Retriever
    _deferred: dict[tuple[str | None, str], Callable[[Reader, Changes], None]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """By user and name. All views of one `Memory` share it."""

    def read(self, job: Callable[[Reader], T]) -> T:
        return self.backend.read(self.scope, job)

    def write(self, job: Callable[[Reader, Changes], T]) -> T:
        due = {
            key: extra for key, extra in self._deferred.copy().items() if key[0] == self.scope.user
        }
        done: list[tuple[str | None, str]] = []

        def with_deferred(reader: Reader, changes: Changes) -> T:
            result = job(reader, changes)
            done[:] = due if changes.put or changes.messages else ()
            for key in done:
                due[key](reader, changes)
            return result

        result = self.backend.write(self.scope, with_deferred)
        for key in done:
            self._deferred.pop(key, None)
        return result

    def with_next_write(self, name: str, job: Callable[[Reader, Changes], None]) -> None:
        """Adds a job to the user's next write of an entry or message. It replaces its namesake."""
        self._deferred[self.scope.user, name] = job

    def whole_user(self) -> ScopedStore:
        return replace(self, scope=replace(self.scope, every_project=True))
