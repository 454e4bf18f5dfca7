"""Which project a directory belongs to.

A project keeps the name that it began with: its remote, or else its path. Either can change, and a
path can pass to another repository. So the state table `projects` holds the last `Sighting` of each
checkout, path and remote, by which a repository is recognised later.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from citemem.errors import StoreError
from citemem.model.ids import digest
from citemem.model.scope import Scope
from citemem.scoping import git, renames
from citemem.scoping.git import Repository
from citemem.scoping.resolve import label

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore

T = TypeVar("T")
_PLAIN_FOLDER = "none"
"""The `checkout` of a folder that held no repository."""


class Sighting(NamedTuple):
    """A project, and the repository as it was. A name that was merged away has only the project."""

    project: str
    root: str = ""
    remote: str | None = None
    checkout: str = ""
    commit: str = ""


class Directory(NamedTuple):
    """A directory as it was when it was looked at. Only the store can tell its project."""

    path: str
    repository: Repository
    is_gone: bool

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Directory:
        is_gone = not os.path.isdir(os.path.expanduser(path))
        return cls(os.fspath(path), git.repository(path), is_gone)


def of_directory(
    store: ScopedStore,
    directory: Directory,
    remote: str | None,
    follow: Callable[[ScopedStore, list[renames.Rename]], None],
) -> Scope:
    """`remote` is the URL that the directory had, if that is known from elsewhere.

    `follow` applies the renames that other clones have made.
    """

    def ask(question: Callable[[_Known], T]) -> T:
        def job(reader: Reader) -> tuple[T, list[renames.Rename]]:
            return question(known := _Known(reader)), known.pending

        answer, pending = store.read(job)
        if not (pending and store.scope.upkeep):
            return answer
        follow(store, pending)
        return store.read(job)[0]

    path, found, is_gone = directory
    address = remote and git.canonical_address(remote, found.root)
    if (
        address
        and address not in found.remotes
        and (found.remotes or not found.checkout or is_gone)
    ):
        project = ask(lambda known: known.of_absent(found.root, address))
    elif is_gone and not found.checkout:
        project = ask(lambda known: known.of_absent(found.root, None))
    else:
        project, is_news, has_memory = ask(lambda known: known.recognise(found))
        if is_news:
            _record_sighting(store, found, project, has_memory=has_memory)
    folders = {os.path.basename(os.path.abspath(path)), os.path.basename(found.root)}
    name, own = label("project", project), store.scope
    return Scope(own.user, name, folders=tuple(sorted(folders)), upkeep=own.upkeep)


def redirect(reader: Reader, changes: Changes, old: str, new: str) -> None:
    """From now on, whatever led to the project `old` leads to `new`."""
    sightings = reader.state("projects")
    sightings.setdefault(_key(old), {"project": old})
    for key, sighting in sightings.items():
        if sighting.get("project") == old:
            changes.state["projects", key] = sighting | {"project": new}


def was_worked_in(reader: Reader, project: str) -> bool:
    """Whether this clone of the store has seen the project's repository, or has its messages."""
    seen = (each for each in reader.state("projects").values() if each.get("project") == project)
    return any(seen) or any(session.project == project for session in reader.sessions())


def _record_sighting(
    store: ScopedStore, found: Repository, project: str, *, has_memory: bool
) -> None:
    def record(reader: Reader, changes: Changes) -> None:
        known = _Known(reader)
        if known.project_of(found) == project:  # it may have been merged or replaced meanwhile
            new, remote = known.new_sightings(found, project), found.remote or project
            changes.state |= {("projects", key): each._asdict() for key, each in new.items()}
            is_second_name = _key(remote) in new and remote not in (project, *known.projects)
            if is_second_name and not os.path.isabs(remote):  # a path holds only on this machine
                renames.record(changes, remote, project)

    if has_memory and store.scope.upkeep:
        with suppress(StoreError):  # a store that cannot be written is still read
            store.write(record)
    else:
        store.with_next_write(found.worktree, record)  # looking must not create a store


class _Known:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._sightings: dict[tuple[str, str], Sighting | None] = {}

    @cached_property
    def projects(self) -> list[str]:
        """Slow in a large store, and needed only for a repository that is new or has changed."""
        return self._reader.projects()

    @cached_property
    def pending(self) -> list[renames.Rename]:
        """A view that may not write, or cannot, still finds a project that was renamed."""
        return renames.pending(self._reader)

    def recognise(self, found: Repository) -> tuple[str, bool, bool]:
        """Its project, whether this sighting is new, and if so whether the project has memory."""
        project = self.project_of(found)
        is_news = bool(self.new_sightings(found, project))
        return project, is_news, is_news and project in self.projects

    def project_of(self, found: Repository) -> str:
        here = self._seen(found.root)
        if not found.checkout:
            if here and here.checkout not in ("", _PLAIN_FOLDER):  # a repository has left
                return self._unused_name(found.root)
            return here.project if here else found.root
        same = self._seen(found.checkout, "checkout")
        if same and not _was_replaced(same, found):
            return same.project
        # Version 0.1 and imports go by the path alone. The first repository there inherits that.
        if here and not here.checkout:
            return here.project
        if not here and found.root in self.projects:
            return found.root
        if found.remote and (project := self._named(found.remote)):
            return project
        twin = self._seen(found.created, "created")
        if twin and _was_moved(twin, found):
            return twin.project
        if here and _continues(here, found):
            return here.project
        return self._unused_name(found.remote or found.root)

    def of_absent(self, path: str, remote: str | None) -> str:
        """For a folder that is gone, is on another machine, or now holds something else."""
        if remote:
            return self._named(remote) or remote
        for folder in git.parents(path):
            seen = self._seen(folder)
            covers_path = seen and (folder == path or seen.checkout not in ("", _PLAIN_FOLDER))
            if seen and covers_path:
                return seen.project
        return path

    def new_sightings(self, found: Repository, project: str) -> dict[str, Sighting]:
        """By key, what should be recorded that is not yet."""
        checkout = found.checkout or _PLAIN_FOLDER
        now = Sighting(project, found.root, found.remote, checkout, found.commit)
        new = {_key(p): now for p in {found.root, found.worktree} if self._seen(p) != now}
        if new and not self._seen(project):
            new.setdefault(_key(project), now)  # so that the name is never given out again
        if found.checkout and (before := self._seen(found.checkout, "checkout")) != now:
            new[_key(found.checkout, "checkout")] = new[_key(found.created, "created")] = now
            # With the old remote still listed, the new one is a fork. Its clones start afresh.
            forked = before is not None and before.remote in found.remotes[1:]
            if found.remote and not forked and not self._seen(found.remote):
                new[_key(found.remote)] = now
        return new

    def _seen(self, value: str, kind: str = "name") -> Sighting | None:
        if (value, kind) not in self._sightings:
            self._sightings[value, kind] = self._read(value, kind)
        return self._sightings[value, kind]

    def _read(self, value: str, kind: str) -> Sighting | None:
        key = _key(value, kind)
        record = self._reader.state("projects", key).get(key, {})
        fields = {name: record[name] for name in Sighting._fields if name in record}
        for rename in self.pending:
            if fields.get("project", value) == rename.old:
                fields["project"] = rename.new
        return Sighting(**fields) if "project" in fields else None

    def _named(self, remote: str) -> str | None:
        seen = self._seen(remote)
        return seen.project if seen else remote if remote in self.projects else None

    def _unused_name(self, name: str) -> str:
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(each for each in names if not self._seen(each) and each not in self.projects)


def _was_replaced(before: Sighting, found: Repository) -> bool:
    """Whether the same `.git` folder now has another remote, and a history from elsewhere."""
    changed = before.remote is not None and before.remote != found.remote
    return changed and git.shares_history(found, before.commit) is False


def _was_moved(twin: Sighting, found: Repository) -> bool:
    """Whether this checkout was copied, times and all, from one that is no more."""
    gone = git.repository(twin.root).checkout != twin.checkout
    return gone and (not twin.commit or bool(git.shares_history(found, twin.commit)))


def _continues(before: Sighting, found: Repository) -> bool:
    """Whether a new `.git` folder goes on with what was at its path."""
    if before.checkout == _PLAIN_FOLDER:
        return not found.cloned
    return before.remote is None and bool(git.shares_history(found, before.commit))


def _key(value: str, kind: str = "name") -> str:
    return digest(kind, value, size=12)
