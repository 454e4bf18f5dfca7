"""Which memory a command works on, from the options that every command shares."""

import os
import re
from dataclasses import dataclass, replace

from click import Option, UsageError

from citemem import InvalidInput, Memory
from citemem_cli import terminal

OPTIONS = [
    Option(
        ["--home"],
        metavar="STORE",
        help="A folder or a postgresql:// URL; by default $CITEMEM_HOME, or ~/.citemem. "
        "With --dsh, DSH's own home.",
    ),
    Option(["--user"], metavar="NAME", help="Whose memory. By default, the store's owner's."),
    Option(["--space"], metavar="NAME", help="A shared space, in place of a user's memory."),
    Option(
        ["--project"],
        metavar="NAME",
        help="A project's name, the last part of it, or a path to its folder. By default, the "
        "repository you are in.",
    ),
    Option(["--all-projects", "-A"], is_flag=True, help="See every project."),
    Option(["--dsh"], is_flag=True, help="Use DeepSeek Harness's store."),
]


@dataclass(frozen=True)
class Target:
    home: str | None = None
    user: str | None = None
    project: str | None = None
    all_projects: bool = False
    dsh: bool = False
    space: str | None = None

    def store(self) -> Memory:
        """The user's memory, in no project, or the space."""
        if self.space is not None:
            if self.user is not None or self.project is not None:
                raise UsageError("A space has no users or projects, so give --space alone.")
            return replace(self, space=None).store().space(self.space)
        if self.dsh:
            from citemem_dsh import open_memory

            return open_memory(self.home, user=self.user)
        return Memory(self.home, user=self.user, single_user=self.user is None)

    def within(self, memory: Memory) -> Memory:
        """The view that the options ask for."""
        if self.project is None:
            memory = memory.in_directory(os.curdir)
        else:
            memory = _in_project(memory, self.project)
        return memory.all_projects() if self.all_projects else memory


def _in_project(memory: Memory, name: str) -> Memory:
    known = memory.projects()
    if name in known:
        return memory.scoped(project=name)
    # A bare word is a name even beside a folder of that name, so it means the same everywhere.
    if re.search(r"^\.\.?$|[/\\]", name) and os.path.isdir(os.path.expanduser(name)):
        return memory.in_directory(name)
    ending = [project for project in known if _ends_with(project, name)]
    if len(ending) > 1:
        raise InvalidInput(f"--project {name} could be any of: {', '.join(ending)}.")
    if ending:
        return memory.scoped(project=ending[0])
    if _ends_with((here := memory.in_directory(os.curdir)).project or "", name):
        return here  # it holds nothing yet, so it is not among the known ones
    if known:
        terminal.remark(f"There is no project {name!r:.80} yet; see `citemem projects`.")
    return memory.scoped(project=name)


def _ends_with(project: str, name: str) -> bool:
    return project.replace("\\", "/").endswith(f"/{name}")
