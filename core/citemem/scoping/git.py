"""What a directory's repository says of itself. It is read from git's files, and never written."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

_REMOTE = r'(?m)^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?(.+?)"?\s*$'
_ADDRESS = r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:\\]{2,}):)(.+)"
_OTHER_SYSTEMS_PATH = r"/(?!/)" if os.name == "nt" else r"[A-Za-z]:[/\\]|\\\\"
_GIT_SECONDS = 5


class Repository(NamedTuple):
    root: str
    """The main worktree, or the directory itself if it is in no repository."""
    worktree: str
    """The top of the worktree that holds the directory."""
    remotes: tuple[str, ...] = ()
    """Like `example.com/ada/shop`: the same for every clone. `origin` is first."""
    created: str = ""
    """When `git init` or `git clone` ran. A move or a faithful copy keeps it."""
    checkout: str = ""
    """Stands for this one `.git` folder, wherever on its disk it is moved."""
    commit: str = ""
    """The first commit that this checkout is known to have had."""
    cloned: bool = False

    @property
    def remote(self) -> str | None:
        return self.remotes[0] if self.remotes else None


def repository(directory: str | os.PathLike[str]) -> Repository:
    """For a submodule, this is the repository that it is a part of."""
    given = os.path.expanduser(directory)
    if is_foreign(given):
        return Repository(given, given)
    start = os.path.realpath(given)
    if not (found := _nearest(start)):
        return Repository(start, start)
    while (outer := _nearest(os.path.dirname(found.root))) and _is_submodule(found.root, outer):
        found = outer
    return found


def is_foreign(path: str) -> bool:
    """Whether it is a Windows path on another system, or the reverse."""
    return bool(re.match(_OTHER_SYSTEMS_PATH, path)) and not os.path.exists(path)


def parents(path: str) -> list[str]:
    """The path itself, and then each folder above it."""
    above = os.path.dirname(path)
    return [path] if above in (path, "") else [path, *parents(above)]


def canonical_address(url: str, root: str) -> str:
    """A remote without its scheme, credentials and port. `root` is what a local one starts from."""
    if not url.startswith("file://") and (match := re.fullmatch(_ADDRESS, url)):
        return f"{(match[1] or match[2]).lower()}/{match[3].strip('/').removesuffix('.git')}"
    path = os.path.realpath(os.path.join(root, url.removeprefix("file://")))
    return os.path.dirname(path) if os.path.basename(path) == ".git" else path


def shares_history(found: Repository, commit: str) -> bool | None:
    """Whether the commit and the repository's HEAD have an ancestor. None if git cannot tell."""
    if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
        return None
    import subprocess

    # A git hook's environment names its own repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            ["git", "-C", found.root, "-c", "protocol.allow=never", "merge-base", commit, "HEAD"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
        )
        return {0: True, 1: False}.get(done.returncode)
    return None


def _nearest(start: str) -> Repository | None:
    for folder in parents(start):
        git = os.path.join(folder, ".git")
        if pointer := _text(git).removeprefix("gitdir:").strip():  # a worktree or a submodule
            git = os.path.join(folder, pointer)
        git = os.path.realpath(os.path.join(git, _text(git, "commondir").strip()))
        if config := _text(git, "config"):
            return _describe(folder, git, config)
    return None


def _describe(worktree: str, git: str, config: str) -> Repository:
    if os.path.basename(git) == ".git":
        root = os.path.dirname(git)
    elif moved := re.search(r'(?m)^\s*worktree\s*=\s*"?(.+?)"?\s*$', config):
        root = os.path.realpath(os.path.join(git, moved[1]))
    else:
        root = git if git.endswith(".git") else worktree
    urls = sorted(dict(re.findall(_REMOTE, config)).items(), key=lambda pair: pair[0] != "origin")
    first_step = _text(git, "logs", "HEAD", size=4096).partition("\n")[0]
    commit, created = "".join(first_step.split()[1:2]), _creation_time(git)
    return Repository(
        root,
        worktree,
        tuple(canonical_address(url, root) for _, url in urls),
        created,
        # An inode alone would not do: a new folder often gets that of the one just deleted.
        f"{created}:{os.stat(git).st_ino}",
        commit if commit.strip("0") else "",
        "\tclone: " in first_step,
    )


def _creation_time(git: str) -> str:
    """The time of something that git makes at the start and then leaves alone."""
    for name in ("description", os.path.join("objects", "info")):
        with suppress(OSError):
            return str(os.stat(os.path.join(git, name)).st_mtime_ns)
    return ""


def _is_submodule(root: str, outer: Repository) -> bool:
    paths = re.findall(r'(?m)^\s*path\s*=\s*"?(.+?)"?\s*$', _text(outer.worktree, ".gitmodules"))
    inner = [os.path.normpath(os.path.join(outer.worktree, path)) for path in paths]
    return root != outer.root and root in inner


def _text(*path: str, size: int = 1_000_000) -> str:
    """The start of a file, or nothing if it cannot be read."""
    try:
        with open(os.path.join(*path), encoding="utf-8-sig", errors="replace") as file:
            return file.read(size)
    except (OSError, ValueError):
        return ""
