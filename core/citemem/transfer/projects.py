"""The project of an imported chat, whose folder may be gone or on another machine."""

import os
import re

from citemem.memory import Memory
from citemem.model import validation
from citemem.scoping import git
from citemem.transfer.chat import Chat
from citemem.transfer.report import Report

_INNER_WORKTREE = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees)[/\\].*", re.DOTALL)


def project_of(memory: Memory, chat: Chat, report: Report) -> str | None:
    if chat.remote and not os.path.isdir(chat.directory or ""):
        remote = validation.name("remote", chat.remote)
        return memory.in_directory(chat.directory or os.curdir, remote=remote).project
    if chat.directory:
        return project_of_directory(memory, chat.directory, report)
    return validation.name("project", chat.project) if chat.project else memory.project


def project_of_directory(memory: Memory, directory: str, report: Report) -> str | None:
    if not os.path.isdir(directory):
        directory = _INNER_WORKTREE.sub("", directory) or directory
    project: str | None = validation.name("directory", directory)
    # A relative path would be read as one inside the working directory.
    if (os.path.isabs(directory) or git.is_foreign(directory)) and "\0" not in directory:
        project = memory.in_directory(directory).project
    if project == directory and not os.path.isdir(directory):
        report.missing_folders.append(directory)
    return project
