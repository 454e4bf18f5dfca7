"""Which store a client's hooks use, and how they distil: the choices made at `install`."""

from __future__ import annotations

import os
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from citemem_agents import local_files

if TYPE_CHECKING:
    from citemem import Memory


class Setup(NamedTuple):
    home: str | None = None
    user: str | None = None
    distill_model: str | None = None
    distill_command: str | None = None

    @classmethod
    def of(cls, client: str, home: str | None = None, user: str | None = None) -> Setup:
        """What was chosen for the client, unless `home` or `user` says otherwise."""
        saved = local_files.read(path(client))
        chosen = cls(*(saved.get(name) for name in cls._fields))
        return chosen._replace(home=home or chosen.home, user=user or chosen.user)

    def save(self, client: str) -> None:
        local_files.write(path(client), self._asdict())

    def open(self) -> Memory:
        from citemem import Memory

        return Memory(self.home, user=self.user, single_user=self.user is None)

    @property
    def address(self) -> str:
        """The store, written so that it means the same from any directory."""
        home = self.home or os.environ.get("CITEMEM_HOME") or "~/.citemem"
        is_server = "://" in home or ("=" in home and not home.startswith(("/", "~", ".")))
        return home if is_server else os.path.realpath(os.path.expanduser(home))

    @property
    def folder(self) -> Path:
        """Apart for each store and user, so that no session is logged to another's memory."""
        key = blake2b(ascii((self.address, self.user)).encode(), digest_size=6).hexdigest()
        return local_files.folder() / "stores" / key


def path(client: str) -> Path:
    return local_files.folder() / f"{client}.json"
