"""The project of a directory, for hosts that know nothing else: its repository."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_REMOTE = re.compile(r'^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?(.+?)"?\s*$', re.MULTILINE)
_ADDRESS = re.compile(
    r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:\\]{2,}):)(.+)"
)


class Repository(NamedTuple):
    root: str
    """The main worktree, or the directory itself if it is in no repository."""
    remote: str | None
    """Like `example.com/ada/shop`: the same for every clone, and without credentials."""


def repository(directory: str | os.PathLike[str]) -> Repository:
    start = Path(directory).expanduser().resolve()
    for folder in (start, *start.parents):
        with suppress(OSError, ValueError):
            git = _git_folder(folder / ".git")
            remotes = dict(_REMOTE.findall((git / "config").read_text("utf-8")))
            root = git.parent if git.name == ".git" else git if git.suffix == ".git" else folder
            url = remotes.get("origin") or next(iter(remotes.values()), None)
            return Repository(str(root), url and _canonical_address(url, root))
    return Repository(str(start), None)


def _git_folder(git: Path) -> Path:
    if git.is_file():  # a worktree or a submodule
        git = git.parent / git.read_text("utf-8").removeprefix("gitdir:").strip()
    if (git / "commondir").is_file():
        git = git / (git / "commondir").read_text("utf-8").strip()
    return git.resolve()


def _canonical_address(url: str, root: Path) -> str:
    if not url.startswith("file://") and (match := _ADDRESS.fullmatch(url)):
        return f"{(match[1] or match[2]).lower()}/{match[3].strip('/').removesuffix('.git')}"
    path = (root / url.removeprefix("file://")).resolve()
    return str(path.parent if path.name == ".git" else path)
