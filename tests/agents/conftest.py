import json
import os
import subprocess
import sys

import pytest

from citemem import Memory


class Machine:
    """A user's home folder, where commands run as real processes."""

    def __init__(self, root):
        self.home, self.shop = root / "me", root / "shop"
        self.home.mkdir()
        (self.shop / ".git").mkdir(parents=True)
        (self.shop / ".git/config").write_text(
            '[remote "origin"]\nurl = git@example.com:ada/shop\n'
        )
        self.store = self.home / ".citemem"
        own = ("CITEMEM_", "CLAUDE_", "CODEX_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        self.environment = {**inherited, "HOME": str(self.home), "USERPROFILE": str(self.home)}

    def run(self, *arguments, stdin="", cwd=None, **environment):
        return subprocess.run(
            [sys.executable, "-m", "citemem_cli", *map(str, arguments)],
            input=stdin,
            env=self.environment | environment,
            cwd=cwd or self.shop,
            capture_output=True,
            encoding="utf-8",
        )

    def transcript(self, session):
        return self.home / f"{session}.jsonl"

    def append(self, session, *records):
        with self.transcript(session).open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def hook(self, name, session="s-1", client="claude-code", environment=None, **fields):
        """The context that the hook gives the model."""
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self.shop)}
        event |= {"transcript_path": str(self.transcript(session)), **fields}
        done = self.run("hook", client, stdin=json.dumps(event), **(environment or {}))
        assert (done.returncode, done.stderr) == (0, "")
        output = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
        assert output.get("hookEventName", name) == name
        return output.get("additionalContext", "")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def shop(machine):
    """The user's memory, as a session in the repository sees it."""
    with Memory(machine.store) as memory:
        yield memory.in_directory(machine.shop)
