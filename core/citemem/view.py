"""A store as one scope sees it: what `Memory` hands to the module for each job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from citemem.model import Scope
    from citemem.retrievers.protocol import Retriever
    from citemem.settings import Settings
    from citemem.stores.protocol import Changes, Reader, Store

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class View:
    store: Store
    scope: Scope
    settings: Settings
    retriever: Retriever

    def read(self, job: Callable[[Reader], T]) -> T:
        return self.store.read(self.scope, job)

    def write(self, job: Callable[[Reader, Changes], T]) -> T:
        return self.store.write(self.scope, job)

    def whole_user(self) -> View:
        return replace(self, scope=replace(self.scope, every_project=True))
