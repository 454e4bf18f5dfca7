"""What the viewer keeps from one request to the next. None of it reaches a disk."""

import secrets
from collections.abc import Iterable
from typing import TypeVar

from citemem import Memory, NotFound
from citemem.kit import digest

T = TypeVar("T")
_MOST_RECENT = 100


class Recent(dict[str, T]):
    """The values that were last kept."""

    def keep(self, value: T, key: str = "") -> str:
        """Returns its key, which is random unless one is given."""
        self[key := key or secrets.token_urlsafe(8)] = value
        if len(self) > _MOST_RECENT:
            del self[next(iter(self))]
        return key


class Site:
    def __init__(self, opened: Memory) -> None:
        self.opened = opened
        self._names: dict[str, str] = {}
        """Users and projects by key. One stays here after its last entry is gone from the store."""
        first = [opened.project] if opened.project and not opened.sees_all_projects else []
        self.first_project_key = next(iter(self.keyed(first)), "")
        self.saved = Recent[str]()
        """By a hash of each edit that was saved, the version that it made."""
        self.messages = Recent[str]()
        """What was typed on the prompt page. In a URL, the browser's history would keep it."""

    def keyed(self, names: Iterable[str]) -> dict[str, str]:
        keyed = {digest(name): name for name in names}
        self._names |= keyed
        return keyed

    def named(self, what: str, key: str) -> str:
        if key not in self._names:
            raise NotFound(f"There is no such {what} here.")
        return self._names[key]
