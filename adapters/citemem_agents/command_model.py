"""A shell command as the distilling model, such as `claude -p` or `ollama run qwen3`."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable

from citemem.transfer import DISTILLING_FOLDER
from citemem_agents import local_files, switch

_SECONDS = 600
_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s"'<>|;&=])+"""
_LIKE_A_PATH = r"\.\.?[/\\].*|[\w./\\-]+\.(?:py|sh|[mc]?js|ts|rb|pl|ps1)"


def command_model(command: str) -> Callable[[str], str]:
    """The command reads the request on standard input, and writes its reply to standard output."""

    def ask(request: str) -> str:
        # Away from the repository, a coding agent finds neither its files nor its instructions.
        folder = local_files.folder() / DISTILLING_FOLDER
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        done = subprocess.run(
            command,
            shell=True,
            input=request.encode(),
            capture_output=True,
            cwd=folder,
            env={**os.environ, switch.DISTILLING: "1"},
            timeout=_SECONDS,
        )
        if done.returncode:
            cause = (done.stderr.strip() or done.stdout.strip()).decode(errors="replace")[-300:]
            raise RuntimeError(f"The command exited with {done.returncode}: {cause}")
        return done.stdout.decode(errors="replace")

    return ask


def path_warning(command: str) -> str | None:
    """Only a warning, since the path may be meant for a container or another machine."""
    words = [re.sub("[\"']", "", word) for word in re.findall(_WORD, command)]
    for position, word in enumerate(words):
        if word == "cd":
            break
        is_on_path = position == 0 and not os.path.dirname(word) and shutil.which(word)
        if is_on_path or os.path.isabs(word) or word.startswith(("~", "$", "%")):
            continue
        if os.path.isfile(word) or re.fullmatch(_LIKE_A_PATH, word):
            return (
                f"Warning: the command runs in an empty folder, so it will not find {word}. "
                f"Give the full path, such as {os.path.abspath(word)}."
            )
    return None
