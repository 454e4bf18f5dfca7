"""A store as one scope sees it: what `Memory` hands to the module for each job."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from citemem.errors import InvalidInput, StoreError
from citemem.reporting import Reporter, holding_events, id_in_events

if TYPE_CHECKING:
    from citemem.model.entry import Entry
    from citemem.model.scope import Scope
    from citemem.protocols.retriever import Retriever
    from citemem.protocols.store import Changes, Reader, Store
    from citemem.settings import Settings

T = TypeVar("T")
_SLOW_FAILURE_SECONDS = 0.5
_REST_FACTOR = 10
"""A space that was slow to fail is left alone for this many times as long."""


@dataclass(frozen=True, slots=True)
class ScopedStore:
    backend: Store
    scope: Scope
    settings: Settings
    retriever: Retriever
    spaces: tuple[Space, ...] = ()
    """The shared spaces that are read beside it."""
    space_name: str | None = None
    """Set if this is itself a space."""
    _deferred: dict[tuple[str | None, str], Callable[[Reader, Changes], None]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """By user and name. All views of one `Memory` share it."""

    def read(self, job: Callable[[Reader], T]) -> T:
        return self._run(self.backend.read, job)

    def write(self, job: Callable[[Reader, Changes], T]) -> T:
        due = {
            key: extra for key, extra in self._deferred.copy().items() if key[0] == self.scope.user
        }
        done: list[tuple[str | None, str]] = []
        report = self.reporter()

        def with_deferred(reader: Reader, changes: Changes) -> T:
            result = job(reader, changes)
            # An erasure puts entries only to mend their citations.
            if self.settings.on_event and not changes.erases:
                self._report(report, reader, changes)
            done[:] = due if changes.put or changes.messages else ()
            for key in done:
                due[key](reader, changes)
            return result

        result = self._run(self.backend.write, with_deferred)
        for key in done:
            self._deferred.pop(key, None)
        return result

    def _report(self, report: Reporter, reader: Reader, changes: Changes) -> None:
        def is_changed(entry: Entry) -> bool:
            old = reader.entry(entry.id)
            return old is None or replace(old, updated=entry.updated) != entry

        if forgotten := [self.as_shared(e) for e in changes.history if e.ended == "forgotten"]:
            report.removal("forget", list(map(id_in_events, forgotten)), len(forgotten), 0)
        report.saves(map(self.as_shared, filter(is_changed, changes.put)))

    def as_shared(self, entry: Entry) -> Entry:
        """With the id that readers know it by, if this is a space."""
        return entry.shared_from(self.space_name) if self.space_name else entry

    def _run(self, run: Callable[[Scope, Callable[..., T]], T], job: Callable[..., T]) -> T:
        if not self.scope.project_is_known:
            raise StoreError("The store has failed, so this directory's project is not known.")
        if self.settings.on_event is None:
            return run(self.scope, job)
        return holding_events(lambda holding: run(self.scope, holding), job)

    def reporter(self, session: str | None = None) -> Reporter:
        return Reporter(self.settings.on_event, self.scope, session)

    def with_next_write(self, name: str, job: Callable[[Reader, Changes], None]) -> None:
        """Adds a job to the user's next write of an entry or message. It replaces its namesake."""
        self._deferred[self.scope.user, name] = job

    def whole_user(self) -> ScopedStore:
        return replace(self, scope=replace(self.scope, every_project=True))

    def space_of(self, id: str) -> Space | None:
        """The space that an id such as `support/memory-3` belongs to. A ref belongs to none."""
        name, slash, _ = id.partition("/")
        if not slash or "#" in id:
            return None
        return next((space for space in self.spaces if space.name == name), None)

    def refuse_shared(self, id: str) -> None:
        if space := self.space_of(id):
            raise InvalidInput(
                f"{id:.80} is in the shared space {space.name}, which can only be read from here, "
                "and only as it is now."
            )


class Space:
    """A shared space, opened on first use. All users' views of one `Memory` share it."""

    def __init__(self, name: str, open: Callable[[], ScopedStore], place: str | None) -> None:
        """`place` is the folder or URL of a store that is opened, and closed, for it alone."""
        self.name, self._open, self.place = name, open, place
        self._store: ScopedStore | None = None
        self._rests_until = 0.0
        self.cache: tuple[object, dict[object, Any]] = None, {}
        """A version of the space, and what searches have read of it."""

    @property
    def store(self) -> ScopedStore:
        self._store = self._store or self._open()
        return self._store

    def attempt(self, by: ScopedStore, work: Callable[[ScopedStore], T]) -> T | None:
        """None if the space fails, since a user's own memory must work without it."""
        if (start := monotonic()) < self._rests_until:
            return None
        try:
            return work(self.store)
        except Exception as error:
            log = logging.getLogger("citemem")
            log.warning("The shared space %s is left out, since it failed: %s", self.name, error)
            by.reporter().outage("space", error)
            if (took := monotonic() - start) > _SLOW_FAILURE_SECONDS:
                self._rests_until = monotonic() + _REST_FACTOR * took
            return None

    def read(self, by: ScopedStore, job: Callable[[Reader], T]) -> T | None:
        return self.attempt(by, lambda store: store.read(job))

    def entry(self, reader: Reader, id: str) -> Entry | None:
        """Within a read of the space: the entry with this shared id."""
        found = reader.entry(id.removeprefix(f"{self.name}/"))
        return found and found.shared_from(self.name)

    def close(self) -> None:
        if self._store and self.place:
            self._store.backend.close()
