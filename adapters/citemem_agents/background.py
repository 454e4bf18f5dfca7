"""Work that outlasts a hook, done by a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from citemem_agents import failures
from citemem_agents.setup import Setup

Job = Literal["catch-up", "distill", "embed"]

_SETUP = "CITEMEM_HOOK_SETUP"
"""A store's URL may hold a password, which other users could read among the arguments."""
_PYTHON = [sys.executable, "-P", "-m"]
"""-P keeps a repository's own modules off the path."""


def start(job: Job, client: str, session: str, setup: Setup) -> None:
    subprocess.Popen(
        [*_PYTHON, __spec__.name, job, client, session],
        env={**os.environ, _SETUP: json.dumps(setup._replace(home=setup.address))},
        cwd=Path.home(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def is_embedding(setup: Setup) -> bool:
    with _embedding_turn(setup) as is_ours:
        return not is_ours


def _embedding_turn(setup: Setup) -> AbstractContextManager[bool]:
    """Whether no other process embeds."""
    from citemem.kit import FileLock

    return FileLock(str(setup.folder / "embedding.lock"), seconds=0)


def _embed(setup: Setup) -> None:
    with _embedding_turn(setup) as is_ours:
        if is_ours:
            with setup.open() as store:
                store.all_projects().embed()


def _catch_up(setup: Setup) -> None:
    from citemem_agents.events import finish_sessions
    from citemem_agents.sessions import Sessions

    sessions = Sessions(setup)
    with setup.open() as store:
        finish_sessions(setup, sessions, store)
        store.search("index")  # builds it, if that was the delay


def _distill(setup: Setup, client: str, id: str) -> None:
    options = {
        "--user": setup.user,
        "--model": setup.distill_model,
        "--command": setup.distill_command,
    }
    given = [f"{name}={value}" for name, value in options.items() if value]
    done = subprocess.run(
        [*_PYTHON, "citemem_cli", "distill", "--all-projects", "--yes", *given, f"{client}:{id}"],
        env={**os.environ, "CITEMEM_HOME": setup.address},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        passes = [line for line in done.stdout.splitlines() if line.startswith("  failed ")]
        raise RuntimeError(passes[-1] if passes else done.stderr)


def _main(job: str, client: str, id: str) -> None:
    setup, causes = Setup(*json.loads(os.environ.pop(_SETUP))), []
    try:
        if job == "distill":
            _distill(setup, client, id)
        elif job == "embed":
            _embed(setup)
        else:
            _catch_up(setup)
    except Exception as error:
        causes.append(str(error))
    failures.record(setup, client, job, causes, f"{client}:{id}" if job == "distill" else None)


if __name__ == "__main__":
    _main(*sys.argv[1:])
