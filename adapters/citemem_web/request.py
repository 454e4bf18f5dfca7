"""One request: whose memory it is about, what it asks, and the links that lead on from it."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import urlencode

from citemem import Entry, Memory, Message, NotFound

ALL, NONE = "all", "none"
"""The two choices of project that are not a project."""


def short_hash(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


class Page(NamedTuple):
    template: str
    values: Mapping[str, Any]
    status: int = 200


class Redirect(NamedTuple):
    to: str


class Visit:
    """URLs name users and projects by a hash: a name may be any text, and forms alter some."""

    def __init__(self, opened: Memory, query: Mapping[str, str], form: Mapping[str, str]) -> None:
        self._opened, self.query, self.form = opened, query, form
        self.users: dict[str, str | None] = {"": opened.user}
        if opened.user is None:
            self.users |= {short_hash(name): name for name in opened.users()}
        self.user_key = query.get("user", "")
        if self.user_key not in self.users:
            raise NotFound("There is no such user here.")
        self.user = self.users[self.user_key]
        self.projects = {short_hash(name): name for name in self.within(every=True).projects()}
        # A project is gone once its last entry is forgotten.
        key = query.get("project", short_hash(opened.project or ""))
        self.project_key = key if key in self.projects or key == NONE else ALL
        self.project = self.projects.get(self.project_key)
        self.memory = self.within(self.project, every=self.project_key == ALL)

    def within(self, project: str | None = None, *, every: bool = False) -> Memory:
        """The user's memory as a project sees it. With `every`, that only settles a name clash."""
        memory = self._opened.browsing().scoped(project=project)
        if self.user is not None:
            memory = memory.scoped(user=self.user)
        return memory.all_projects() if every else memory

    def number(self, name: str) -> int:
        """A number of at least 1 from the query."""
        text = self.query.get(name, "")
        return max(int(text), 1) if text.isdecimal() and len(text) < 10 else 1

    def link(self, page: str = "./", /, **query: object) -> str:
        """To a page, for the same user and project."""
        values = {"user": self.user_key, "project": self.project_key, **query}
        return f"{page}?{urlencode({k: v for k, v in values.items() if v not in (None, '')})}"

    def again(self, /, **changed: object) -> str:
        """To this page, with part of its query changed."""
        return self.link("", **{**self.query, "done": None, **changed})

    def to_entry(self, entry: Entry, page: str = "entry", **query: object) -> str:
        return self.link(page, id=entry.id, of=entry.project, **query)

    def to_message(self, message: Message) -> str:
        return f"{self.link('session', id=message.session, at=message.seq)}#m{message.seq}"
