"""Which project owns which folder.

A folder says so itself, in a file that git carries to every clone. `_state/folders.json`, which is
all that version 0.1 kept, stands in where that file is missing.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from citemem.errors import StoreError
from citemem.model.scope import Scope
from citemem.stores.files.disk import atomic, json_files, safe_names

FACTS = "memory.jsonl"
PASSES = "_distill.log"
MARKER = "_project.json"
OWNERS = "_state/folders.json"
ATTRIBUTES = ".gitattributes"
UNKNOWN_OWNER = " (owner unknown)"
"""After a folder's name, the project that has it while its marker cannot be read."""


class ProjectFolders:
    def __init__(self, root: str) -> None:
        self._root = root
        self.names: list[str] = []
        self.owners: dict[str, str] = {}
        self._markers: dict[str, tuple[int, str | None]] = {}
        """By folder, the stamp of its marker and the project that it names."""
        self._unsaved: dict[str, str] = {}

    def load(self, names: list[str]) -> None:
        self.names, self._markers = names, {name: self._marker(name) for name in names}
        marked = {name: owner for name, (_, owner) in self._markers.items() if owner}
        self.owners = self._unsaved | json_files.read_one(self._path(OWNERS)) | marked

    def changed(self, scope: Scope) -> bool:
        """Whether a marker has changed on one of the scope's folders."""
        return any(
            atomic.stamp(self._path(name, MARKER)) != self._markers[name][0]
            for name in self.seen_by(scope)
        )

    def owner(self, name: str) -> str:
        """A folder that nobody claimed belongs to the project of exactly its name."""
        return self.owners.get(name, name)

    def seen_by(self, scope: Scope) -> list[str]:
        return [name for name in self.names if scope.sees(self.owner(name))]

    def due(self, scope: Scope) -> dict[str, str]:
        """Folders to claim: those that lack their marker, and those that go to this project."""
        if not scope.upkeep:
            return {}
        due = {
            name: self.owners[name]
            for name in self.names
            if name in self.owners and not self._markers[name][0] and name not in self._unsaved
        }
        if scope.project is None:
            return due
        made = safe_names.hashed(scope.project)
        wanted = {made} if made in self.names else {_last_part(scope.project), *scope.folders}
        for name in wanted.intersection(self.names) - self.owners.keys() - {scope.project}:
            if name == made or self._is_older_plugins(name):
                due[name] = scope.project
        return due

    def claim(self, owners: dict[str, str], *, durably: bool = True) -> None:
        """The caller holds the lock."""
        if not durably:
            self._unsaved |= owners
        else:
            for name, project in owners.items():
                json_files.write_one(self._path(name, MARKER), {"project": project})
                json_files.add_missing_lines(
                    self._path(name, ATTRIBUTES),
                    [f"{FACTS} merge=union", "*.md merge=union -whitespace"],
                )
            path = self._path(OWNERS)
            json_files.write_one(path, json_files.read_one(path) | owners)
        self.load(sorted({*self.names, *owners}))

    def for_new_entries(self, project: str) -> str:
        """The project's folder. A new one gets a name that no clone gives another project."""
        own = (name for name in self.names if self.owner(name) == project)
        name = next((n for n in own if n in self.owners or self._holds_memory(n)), None)
        if name is None:
            taken = {safe_names.folded(each) for each in atomic.listing(self._root)}
            name = safe_names.key(project)
            if name.endswith((".md", ".jsonl", ".toml")):
                name = safe_names.hashed(project)
            while name in taken:
                name = safe_names.hashed(project if name == project else name)
        if not self._markers.get(name, (atomic.MISSING,))[0]:
            self.claim({name: project})
        return name

    def remove_emptied(self, projects: list[str]) -> None:
        """Removes their folders, unless something other than our own empty files is left."""
        for name in (name for name in self.names if self.owner(name) in projects):
            left = set(atomic.listing(self._path(name))) - {MARKER, ATTRIBUTES, FACTS}
            if not left and not json_files.text_of(self._path(name, FACTS)).strip():
                atomic.remove(self._path(name))
                owners = json_files.read_one(path := self._path(OWNERS))
                json_files.write_one(path, {each: owners[each] for each in owners.keys() - {name}})

    def _marker(self, name: str) -> tuple[int, str | None]:
        stamp = atomic.stamp(path := self._path(name, MARKER))
        if not stamp:
            return stamp, None
        if stamp == (known := self._markers.get(name, (atomic.MISSING, None)))[0]:
            return known
        with suppress(StoreError):
            if isinstance(project := json_files.read_one(path).get("project"), str) and project:
                return stamp, project
        return stamp, name + UNKNOWN_OWNER

    def _is_older_plugins(self, name: str) -> bool:
        """That plugin named a folder after a directory, so any project of the name may own it.

        A folder that citemem wrote to had one owner, even if a clone no longer knows which.
        """
        from citemem.formats import notes

        return (
            self._holds_memory(name)
            and not os.path.exists(self._path(name, FACTS))
            and not any(map(notes.is_ours, self._markdown(name)))
        )

    def _holds_memory(self, name: str) -> bool:
        """A store may lie among other folders, whose files must not become notes."""
        from citemem.formats import notes

        present = {file for file in atomic.listing(self._path(name)) if file[0] != "."}
        if not present or not present.isdisjoint((FACTS, PASSES)):
            return True
        return any(map(notes.has_header, self._markdown(name)))

    def _markdown(self, name: str) -> Iterator[str]:
        for file in atomic.listing(self._path(name)):
            with suppress(OSError, UnicodeDecodeError):
                if file.endswith(".md"):
                    yield atomic.read(self._path(name, file))

    def _path(self, *parts: str) -> str:
        return os.path.join(self._root, *parts)


def _last_part(project: str) -> str:
    """The last part of a repository's address or path."""
    return re.split(r"[/\\]", project.rstrip("/\\"))[-1]
