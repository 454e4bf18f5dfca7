"""A store as one scope sees it: what `Memory` hands to the module for each job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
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

    def read(self, job: Callable[[Reader], T]) -> T:
        return self.backend.read(self.scope, job)

    def write(self, job: Callable[[Reader, Changes], T]) -> T:
        return self.backend.write(self.scope, job)

    def whole_user(self) -> ScopedStore:
        return replace(self, scope=replace(self.scope, every_project=True))
