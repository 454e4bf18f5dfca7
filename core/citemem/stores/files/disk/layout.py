"""Where one user's files are, and which project owns which folder."""

import os
import re
from contextlib import suppress
from typing import Literal, NamedTuple

from citemem.model.ids import digest, state_key
from citemem.model.scope import Scope
from citemem.protocols.store import LASTING_TABLES, Table
from citemem.stores.files.disk import atomic, json_files, safe_names

FACTS = "memory.jsonl"
LESSONS = "memory.md"
USER_NOTES = "_user"
SESSIONS = "_sessions"
INDEX = "_index"
STATE = "_state"
USERS = "_users"
HISTORY = "_history.jsonl"
PASSES = "_distill.log"
SHOWN = "_state/shown"
TIES = "_state/ties.jsonl"
OWNERS = "_state/folders.json"
USER_NAME = "_state/user.json"
SETTINGS = "citemem.toml"
_RESERVED = {USER_NOTES, SESSIONS, INDEX, STATE, USERS, ".git"}
_FILES = {FACTS, LESSONS, SETTINGS}


class Source(NamedTuple):
    """A file that the index holds a copy of."""

    path: str
    """Relative to the user's folder, with forward slashes."""
    holds: Literal["fact", "lesson", "note", "message", "ties", "gone"]
    project: str | None = None


def session_source(session: str) -> Source:
    return Source(f"{SESSIONS}/{safe_names.key(session)}.jsonl", "message")


def shown_path(session: str) -> str:
    return f"{SHOWN}/{state_key(session)}.jsonl"


class Layout:
    def __init__(self, home: str, user: str | None, lessons_file: str) -> None:
        self.home, self.user = home, user
        self.root = home if user is None else os.path.join(home, USERS, safe_names.key(user))
        self.lessons_file = lessons_file if user is None else LESSONS
        self.lesson_files: list[str] = []
        self.folders: list[str] = []
        self.owners: dict[str, str] = {}
        self.stamp = 0
        self._unsaved: dict[str, str] = {}
        self._listed: tuple[int, int] | None = None
        self._prefix = os.path.join(self.root, "")
        self._lessons_path = os.path.normpath(os.path.join(self.root, self.lessons_file))
        self._user_hash = digest(user)

    def path(self, relative: str) -> str:
        if relative == self.lessons_file:  # it may lie outside, even of a root that is not there
            return self._lessons_path
        return self._prefix + relative

    def lock_path(self, name: str = "write") -> str:
        """Outside the user's folder, which erasure removes while it holds the lock."""
        return os.path.join(self.home, STATE, "locks", f"{self._user_hash}-{name}.lock")

    def table_path(self, table: Table) -> str:
        if table in LASTING_TABLES:
            return os.path.join(self.home, STATE, "erased", self._user_hash)
        return self.path(f"{STATE}/{table}")

    def refresh(self, scope: Scope | None = None, *, force: bool = False) -> None:
        """Lists the root again if it changed."""
        stamps = atomic.stamp(self.root), atomic.stamp(self._prefix + OWNERS)
        if stamps == self._listed and not force:
            return
        if stamps[0] and not os.path.isdir(self.root):
            raise NotADirectoryError(f"{self.root} is not a folder")
        settled = not atomic.seconds_until_settled(self.root)
        present = sorted(name for name in atomic.listing(self.root) if name.isprintable())
        self.folders = [n for n in present if n not in _RESERVED and os.path.isdir(self.path(n))]
        # Later versions of the older lessons plugin keep a `<block>_memory.md` for each block.
        blocks = [n for n in present if re.fullmatch(r"(.+_)?memory\.md", n)]
        main = os.path.realpath(self.path(self.lessons_file))
        self.lesson_files = [
            self.lessons_file,
            *(
                n
                for n in blocks
                if os.path.realpath(self.path(n)) != main and n not in self.folders
            ),
        ]
        self.owners = self._unsaved | json_files.read_one(self.path(OWNERS))
        self.stamp = int(digest(repr((self.folders, self.owners, self.lesson_files)), size=7), 16)
        self._listed = stamps if settled else None

    def owner(self, folder: str) -> str:
        """A folder that nobody claimed belongs to the project of exactly its name."""
        return self.owners.get(folder, folder)

    def folders_of(self, scope: Scope) -> list[str]:
        return [folder for folder in self.folders if scope.sees(self.owner(folder))]

    def unclaimed(self, scope: Scope) -> list[str]:
        """Folders that go to the scope's project, since it is the first of their name."""
        if scope.project is None or not scope.upkeep:
            return []
        made = safe_names.hashed(scope.project)
        wanted = {made} if made in self.folders else {_last_part(scope.project), *scope.folders}
        free = [f for f in wanted - {scope.project} if f not in self.owners and f in self.folders]
        return list(filter(self._is_for_memory, free))

    def claim(self, folders: list[str], project: str, *, durably: bool = True) -> None:
        claimed = dict.fromkeys(folders, project)
        if durably:
            json_files.write_one(self.path(OWNERS), self.owners | claimed)
        else:
            self._unsaved |= claimed
        self.refresh(force=True)

    def folder_for(self, project: str) -> str:
        """Where the project's new entries go. The caller holds the lock."""
        self.refresh(force=True)
        known = (f for f in [*self.owners, *self.folders] if self.owner(f) == project)
        folder = next((f for f in known if f in self.owners or self._is_for_memory(f)), None)
        if folder is None:
            taken = {
                safe_names.folded(n) for n in [*atomic.listing(self.root), *self.owners, *_FILES]
            }
            folder = _last_part(project)
            if (
                not safe_names.is_safe(folder)
                or safe_names.folded(folder) in taken
                or ".md" in folder
            ):
                folder = safe_names.hashed(project)
        if folder not in self.owners:
            self.claim([folder], project)
        return folder

    def _is_for_memory(self, folder: str) -> bool:
        """A store may lie among other folders, whose files must not become notes."""
        from citemem.formats.notes import has_header

        present = [name for name in atomic.listing(self.path(folder)) if name[0] != "."]
        for name in present:
            with suppress(OSError, UnicodeDecodeError):
                if name.endswith(".md") and has_header(atomic.read(self.path(f"{folder}/{name}"))):
                    return True
        return not present or FACTS in present or PASSES in present


def _last_part(project: str) -> str:
    """The last part of a repository's address or path."""
    return re.split(r"[/\\]", project.rstrip("/\\"))[-1]
