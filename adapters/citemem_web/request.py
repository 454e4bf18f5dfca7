"""One request: whose memory it is about, what it asks, and the links that lead on from it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from citemem import Entry, Memory, Message, NotFound
from citemem_web.site import Site

ALL, NONE = "all", "none"
"""The two choices of project that are not a project."""
SCOPE = ("user", "space", "project")
"""The parts of a query that say whose memory it is about."""


class Page(NamedTuple):
    template: str
    values: Mapping[str, Any]
    status: int = 200


class Redirect(NamedTuple):
    to: str


def url(page: str, query: Mapping[str, object]) -> str:
    return f"{page}?{urlencode({k: v for k, v in query.items() if v not in (None, '')})}"


class Visit:
    """The menus' choices are in the URL as keys, which `Site` turns back into names."""

    def __init__(self, site: Site, query: Mapping[str, str], form: Mapping[str, str]) -> None:
        self.site, self.query, self.form = site, query, form
        self._choose_user(site.opened, query.get("user", ""))
        self._choose_space(site.opened, query.get("space"))
        self._choose_project(query.get("project") or site.first_project_key or ALL)
        self.memory = self.within(self.project, every=self.project_key == ALL)
        self.waiting = self.memory.count(confirmed=False)

    def _choose_user(self, opened: Memory, key: str) -> None:
        if key and opened.user:
            raise NotFound("This viewer was opened for one user, and shows no other.")
        stored = opened.users()
        self.users: dict[str, str | None] = {} if opened.space_name else {"": opened.user}
        if opened.user is None:
            self.users |= self.site.keyed(stored)
        self.user_key = key
        self.user = self.site.named("user", key) if key else opened.user
        self.is_unknown_user = self.user is not None and self.user not in stored

    def _choose_space(self, opened: Memory, name: str | None) -> None:
        self.spaces, self.space = opened.spaces(), name or opened.space_name
        if self.space not in (*self.spaces, opened.space_name):
            raise NotFound(f"There is no shared space {self.space!r:.80}.")

    def _choose_project(self, key: str) -> None:
        self.projects = self.site.keyed(self.within(every=True).projects())
        self.project_key = key = ALL if self.space else key
        self.project = None if key in (ALL, NONE) else self.site.named("project", key)

    def within(self, project: str | None = None, *, every: bool = False) -> Memory:
        """The user's memory as a project sees it. With `every`, that only settles a name clash."""
        if self.space:
            return self.site.opened.space(self.space).browsing()
        memory = self.site.opened.browsing().scoped(project=project)
        if self.user is not None:
            memory = memory.scoped(user=self.user)
        return memory.all_projects() if every else memory

    def number(self, name: str) -> int:
        """A number of at least 1 from the query."""
        text = self.query.get(name, "")
        return max(int(text), 1) if text.isdecimal() and len(text) < 10 else 1

    def asked(self, names: Iterable[str]) -> dict[str, str]:
        """These parts of the query, where they are not blank."""
        return {name: text for name in names if (text := self.query.get(name, "").strip())}

    @property
    def scope(self) -> dict[str, str | None]:
        return {"user": self.user_key, "space": self.space, "project": self.project_key}

    def link(self, page: str = "./", /, **query: object) -> str:
        """To a page, for the same user and project."""
        return url(page, {**self.scope, **query})

    def again(self, /, **changed: object) -> str:
        """To this page, with part of its query changed."""
        return self.link("", **{**self.query, "done": None, **changed})

    def to_entry(self, entry: Entry, page: str = "entry", /, **query: object) -> str:
        return self.link(page, id=entry.id, of=entry.project, **query)

    def to_message(self, message: Message, **marked: object) -> str:
        """Given a `hit` or a `quote` to mark, the browser scrolls to that."""
        place = {"id": message.session, "of": message.project, "at": message.seq}
        anchor = "marked" if any(marked.values()) else f"m{message.seq}"
        return f"{self.link('session', **place, **marked)}#{anchor}"
