"""Where one user's files are."""

import os
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from citemem.model.ids import digest, state_key
from citemem.model.scope import Scope
from citemem.protocols.store import LASTING_TABLES, Table
from citemem.stores.files.disk import atomic, json_files, project_folders, safe_names

FACTS = project_folders.FACTS
LESSONS = "memory.md"
USER_NOTES = "_user"
SESSIONS = "_sessions"
INDEX = "_index"
STATE = "_state"
USERS = "_users"
SPACES = "_spaces"
RENAMES = "_projects.jsonl"
REMOVALS = "_removed.jsonl"
HISTORY = "_history.jsonl"
PASSES = project_folders.PASSES
SHOWN = "_state/shown"
TIES = "_state/ties.jsonl"
USER_NAME = "_state/user.json"
SETTINGS = "citemem.toml"
EDITOR_RULES = ".editorconfig"
_RESERVED = {USER_NOTES, SESSIONS, INDEX, STATE, USERS, SPACES, ".git"}


class Source(NamedTuple):
    """A file that the index holds a copy of."""

    path: str
    """Relative to the user's folder, with forward slashes."""
    holds: Literal["fact", "lesson", "note", "message", "ties", "gone"]
    project: str | None = None


class StaleFile(Exception):
    """The job saw an older version of this file. Sync it, and run the job again."""

    def __init__(self, source: Source) -> None:
        self.source = source


@lru_cache(maxsize=4096)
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
        self.projects = project_folders.ProjectFolders(self.root)
        self.shown = json_files.GrowingFile()
        """Each step reads the record of what its session was shown."""
        self.stamp = 0
        """Changes with the set of lesson files and folders, their owners, and what git removed."""
        self._listed: tuple[int, int] | None = None
        self._prefix = os.path.join(self.root, "")
        self._lessons_path = os.path.normpath(os.path.join(self.root, self.lessons_file))
        self._locks = os.path.join(home, STATE, "locks", digest(user))
        self._lasting = os.path.join(home, STATE, "erased", digest(user))

    def path(self, relative: str) -> str:
        if relative == self.lessons_file:  # it may lie outside, even of a root that is not there
            return self._lessons_path
        return self._prefix + relative

    def is_in_git(self, relative: str) -> bool:
        """Whether the file is in a work tree. The store's `.gitignore` keeps named users out."""
        folder = os.path.realpath(self.path(relative))
        while self.user is None and folder != (folder := os.path.dirname(folder)):
            if os.path.exists(os.path.join(folder, ".git")):
                return True
        return False

    def lock_path(self, name: str = "write") -> str:
        """Outside the user's folder, which erasure removes while it holds the lock."""
        return f"{self._locks}-{name}.lock"

    def table_path(self, table: Table) -> str:
        if table == "turns":
            return f"{self._lasting}/{table}"
        if table in LASTING_TABLES:
            return self._lasting
        return self.path(f"{STATE}/{table}")

    def refresh(self, scope: Scope | None = None, *, force: bool = False) -> None:
        """Lists the root again if it changed."""
        stamps = atomic.stamp(self.root), atomic.stamp(self._prefix + project_folders.OWNERS)
        if stamps == self._listed and not force and not (scope and self.projects.changed(scope)):
            return
        if stamps[0] and not os.path.isdir(self.root):
            raise NotADirectoryError(f"{self.root} is not a folder")
        settled = not atomic.seconds_until_settled(self.root)
        present = sorted(name for name in atomic.listing(self.root) if name.isprintable())
        self.projects.load(
            [n for n in present if n not in _RESERVED and os.path.isdir(self.path(n))]
        )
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
        shape = self.folders, sorted(self.projects.owners.items()), self.lesson_files
        removals = atomic.stamp(self.path(REMOVALS)) if REMOVALS in present else ""
        self.stamp = int(digest(f"{shape!r}{removals}", size=7), 16)
        self._listed = stamps if settled else None

    @property
    def folders(self) -> list[str]:
        return self.projects.names

    def folder_for(self, project: str) -> str:
        """Where the project's new entries go. The caller holds the lock."""
        self.refresh(force=True)
        return self.projects.for_new_entries(project)
