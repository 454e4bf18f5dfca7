"""Switching memory off for a repository."""

import os
from pathlib import Path

from citemem_agents import local_files

DISTILLING = "CITEMEM_DISTILLING"
"""Set for a distilling command. If that is itself a coding agent, it must have no memory."""


def _path() -> Path:
    return local_files.folder() / "off.json"


def switched_off() -> dict[str, str]:
    """The project of each folder. The project covers its other clones and worktrees."""
    return local_files.read(_path())


def is_off(directory: str, project: str | None = None) -> bool:
    return DISTILLING in os.environ or bool(_covering(directory, project))


def switch_off(directory: str, project: str) -> Path:
    """Returns the folder that is now off: the repository's root, or else `directory`."""
    start = Path(os.path.realpath(directory))
    root = next((each for each in (start, *start.parents) if (each / ".git").exists()), start)
    local_files.write(_path(), {**switched_off(), str(root): project})
    return root


def switch_on(directory: str, project: str) -> list[str]:
    """Returns the folders that were off."""
    if folders := _covering(directory, project):
        rest = {folder: name for folder, name in switched_off().items() if folder not in folders}
        local_files.write(_path(), rest)
    return folders


def _covering(directory: str, project: str | None) -> list[str]:
    here = Path(os.path.realpath(directory))
    return [
        folder
        for folder, name in switched_off().items()
        if name == project or here.is_relative_to(folder)
    ]
