"""Whose memory, and which project's, a call works on."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scope:
    """Whose memory a call works on. No user means the store's owner."""

    user: str | None = None
    project: str | None = None
    every_project: bool = False
    """For export, erasure and upkeep, which cover the whole user."""
    folders: tuple[str, ...] = ()
    """Other names under which an older plugin may have kept this project's notes."""
    upkeep: bool = True
    """Whether a read may give such a folder to the project, or apply `keep_days`."""
    project_is_known: bool = True
    """False if a failing store could not tell a directory's project. Then no job is run."""

    def sees(self, project: str | None) -> bool:
        return self.every_project or project is None or project == self.project


SessionKey = tuple[Scope, str | None]
"""A scope and a session."""
