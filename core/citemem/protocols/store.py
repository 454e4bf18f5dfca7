"""What a store must do. Every decision is made above it, by a job that it runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, runtime_checkable

from citemem.model.entry import Entry
from citemem.model.json_object import Json

if TYPE_CHECKING:
    from datetime import datetime

    from citemem.index.vectors import Embedded
    from citemem.model.link import Link
    from citemem.model.message import Fingerprint, Message, Role, Session
    from citemem.model.problem import Problem
    from citemem.model.scope import Scope
    from citemem.protocols.index import Index

T = TypeVar("T")
Table = Literal[
    "cursors",
    "counters",
    "projects",
    "renames",
    "outdated",
    "erased",
    "tombstones",
    "published",
    "turns",
]
"""Small records under file-safe keys."""
LASTING_TABLES: tuple[Table, ...] = ("erased", "tombstones", "turns")
"""Hashes of erased messages, of entries once held, and of turns. They outlive `erase_user`."""


class Reader(Protocol):
    """One consistent view of one user's memory.

    Entries, sessions and the index are limited to what the scope sees. The rest is the whole
    user's, since a citation can cross projects.
    """

    scope: Scope

    @property
    def now(self) -> datetime:
        """One time for the whole view, so that nothing expires in the middle of a job."""

    @property
    def index(self) -> Index:
        """The terms of every entry and of every message, less its hidden sentences."""

    def entry(self, id: str) -> Entry | None:
        """The entry with this id. A project's wins over a user-wide one."""

    def entries(
        self,
        kinds: Collection[str],
        *,
        containing: str = "",
        confirmed: bool | None = None,
        keys: Collection[int] | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Entry]:
        """Newest first. `containing`, in canonical form, is looked for in `fields.searchable`.

        Given `keys` of the index, only those entries are listed.
        """

    def count(
        self,
        kinds: Collection[str],
        *,
        containing: str = "",
        confirmed: bool | None = None,
        keys: Collection[int] | None = None,
    ) -> int:
        """How many `entries` there are."""

    def expired_keys(self, now: datetime) -> set[int]:
        """The index's keys of the entries that have expired."""

    def profile(self, kind: str, limit: int, now: datetime) -> tuple[list[Entry], int]:
        """The first confirmed, unexpired entries, heaviest then newest, and how many there are."""

    def generation(self, now: datetime | None = None) -> str:
        """A random token that is replaced when an entry changes or expires, or a message changes.

        A message changes when any of it is hidden, superseded, rewritten or erased.
        """

    def restated(self, text: str) -> list[Entry]:
        """The facts whose `measure.canonical` text is that of `text`."""

    def current(self, revisions: Collection[Entry]) -> list[Entry]:
        """The entries that have the identity of any of these."""

    def history(self, id: str | None = None) -> list[Entry]:
        """Revisions that have ended, of one id or of all, oldest first."""

    def sessions(self, limit: int | None = None) -> list[Session]:
        """Most recently active first."""

    def projects(self) -> list[str]:
        """All in which the user has entries or messages, sorted."""

    def session_named(self, handle: str) -> str | None:
        """The session whose `ids.handle` this is."""

    def messages(self, session: str, start: int = 1, end: int | None = None) -> list[Message]:
        """An inclusive range in order, hidden messages included."""

    def last(self, session: str, role: Role | None = None) -> Message | None:
        """The session's last message; given a role, the last of that role in this scope."""

    def messages_with_ids(self, session: str, ids: Collection[str]) -> list[Message]:
        """The session's messages, in order, that their host gave one of these ids."""

    def every_message(self) -> Iterator[Message]:
        """All of the user's, session by session. It takes time in proportion to the store."""

    def fingerprints(self, session: str) -> list[Fingerprint]:
        """Those of the session's messages, in order."""

    def highest_seq(self, session: str, project: str | None, last: int) -> int:
        """`last`, the number of the last message or 0, unless a lost message had a higher one."""

    def unreadable(self, session: str) -> Problem | None:
        """Why the session's messages cannot be read, if they are there and cannot."""

    def links(self, keys: Collection[str] | None = None) -> dict[str, Link]:
        """Those with these keys, or all."""

    def watches(self) -> bool:
        """Whether any link that is in force has a claim. Asked before each message is logged."""

    def watching(self, words: Collection[str] | None, limit: int) -> dict[str, Link]:
        """Of such links: all, or the `limit` with most of a claim in these keys of words."""

    def whole_user(self) -> Reader:
        """The same view, for a scope that sees every project."""

    def state(self, table: Table, key: str | None = None) -> dict[str, Json]:
        """One record of a table, or all, by key."""

    def shown(self, session: str) -> list[Json]:
        """The records of what memory a session was shown, oldest first."""

    def passes(self) -> list[Json]:
        """The distillation log, oldest first."""


@dataclass
class Changes:
    """What a write job wants done. The job's reader does not see any of it."""

    put: list[Entry] = field(default_factory=list)
    """Entries to add, or to replace those with the same key."""
    remove: list[Entry] = field(default_factory=list)
    history: list[Entry] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    links: dict[str, Link | None] = field(default_factory=dict)
    """By key, each replacing the earlier one. While a link is in force, its marks apply."""
    state: dict[tuple[Table, str], Json] = field(default_factory=dict)
    passes: list[Json] = field(default_factory=list)
    shown: dict[str, list[Json]] = field(default_factory=dict)
    """By session, records to append. They are never searched or exported."""
    clear_shown: set[str] = field(default_factory=set)
    """Sessions whose earlier `shown` records are dropped."""
    vectors: dict[str, dict[int, Embedded]] = field(default_factory=dict)
    """Derived data: by embedding model, the vectors of each key of the index."""

    rewrite_messages: list[Message] = field(default_factory=list)
    """Each replaces the stored message that has its session and number."""
    rewrite_history: Callable[[Entry], Entry | None] | None = None
    """Replaces each revision in the history, or drops it by returning None."""
    rewrite_shown: Callable[[list[Json]], list[Json]] | None = None
    """Replaces the `shown` records of each session."""
    ended_projects: list[str] = field(default_factory=list)
    """Those that this job leaves with nothing, so that no place need be kept for them."""
    erase_messages: dict[str, set[int]] = field(default_factory=dict)
    erased_ids: list[str] = field(default_factory=list)
    """The entries that this job erases, by `remove` and `rewrite_history`."""
    erased_texts: list[str] = field(default_factory=list)
    """Parts of what it erases. If a copy of one is out of the store's reach, the job is refused."""
    scrub_pass: Callable[[Json], Json] | None = None
    """Rewrites each record of the distillation log."""
    erase_user: bool = False
    """Removes all that the user has, except the `LASTING_TABLES`."""

    @property
    def erases(self) -> bool:
        return bool(self.erase_messages or self.erased_ids or self.erase_user)


@runtime_checkable
class Store(Protocol):
    """Safe across threads and processes. A job may be run again, so it has no other effects."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """The defaults that the store holds."""

    @property
    def settings_source(self) -> str:
        """Where a person finds those defaults, for an error to name."""

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        """Run a job on current data. This never creates the store."""

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        """Run a job while no other writes for this user, then make its changes durable."""

    def lease(self, scope: Scope, key: str) -> AbstractContextManager[bool]:
        """Whether this caller alone now holds `key`. It never waits, and a kill frees it."""

    def users(self) -> list[str]:
        """The named users, sorted."""

    def problems(self, scope: Scope) -> Sequence[Problem]:
        """What could not be read, and what others could read."""

    def reindex(self, scope: Scope) -> None:
        """Make the user's derived data again."""

    def close(self) -> None: ...


@runtime_checkable
class StoreWithSpaces(Protocol):
    """A store that also holds shared spaces."""

    def space(self, name: str) -> Store:
        """A store of its own, whose owner's memory is the space. `close` on either closes both."""

    def spaces(self) -> list[str]:
        """The names of those that were written to, sorted."""
