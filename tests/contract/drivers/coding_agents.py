"""The real Claude Code and Codex, with citemem installed as a user would install it."""

import shlex
import sys
from functools import partial
from pathlib import Path
from typing import ClassVar

import tomlkit

from citemem import Memory
from citemem.testing import Driver
from tests.agents import clients
from tests.dsh.harness import until

_POST = (
    "import sys, urllib.request as web; "
    "sys.stdout.buffer.write(web.urlopen(sys.argv[1], sys.stdin.buffer.read()).read())"
)


class _CodingAgent(Driver):
    slow = True
    cannot: ClassVar = {
        "live": "Changes show at the next prompt or memory call.",
        "rebuilds": "Forgotten text is only disowned.",
        "refuses": "No user is required.",
        "read_only": "There is no read-only run.",
    }

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._clients = {}
        if self.settings:
            Path(self.home).mkdir(mode=0o700, exist_ok=True)
            Path(self.home, "citemem.toml").write_text(
                tomlkit.dumps({"format": 1, **self.settings})
            )

    def say(self, text, *script, session, user=None, project=None, remember=True):
        directory = self._directory(project)
        return self._client(user).say(text, *script, session=session, directory=directory)

    def flush(self):
        self.restart()
        for user, client in self._clients.items() if self.distill else ():
            with Memory(self.home, user=user) as memory:
                until(partial(_is_distilled, memory.all_projects(), len(client.ids)))

    def restart(self):
        for client in self._clients.values():
            client.end_sessions()

    def close(self):
        self.flush()
        for client in self._clients.values():
            client.close()

    def open(self, user=None, project=None):
        return Memory(self.home, user=user).in_directory(self._directory(project))

    def _client(self, user):
        if user not in self._clients:
            client = self.client(self.scratch / f"home-{len(self._clients)}", self.distill)
            options = ["--home", self.home, *(["--user", user] if user else [])]
            if self.distill:
                command = [sys.executable, "-c", _POST, f"{client.url}/distill"]
                options += ["--distill-command", shlex.join(command)]
            client.citemem(client.name, "install", *options)
            self._clients[user] = client
        return self._clients[user]

    def _directory(self, project):
        (directory := self.scratch / (project or "work")).mkdir(exist_ok=True)
        return directory


def _is_distilled(memory, count):
    """Whether so many sessions are logged, and a pass has reached the end of each, or failed."""
    sessions, passes = memory.sessions(), memory.passes()
    ends = {(each["session"], None if each.get("error") else each["end"]) for each in passes}
    return len(sessions) >= count and all(
        ends & {(s.id, s.last_seq), (s.id, None)} for s in sessions
    )


class ClaudeCode(_CodingAgent):
    title, client = "Claude Code", clients.ClaudeCode


class Codex(_CodingAgent):
    title, client = "Codex", clients.Codex


DRIVERS = [ClaudeCode, Codex]
