"""The real Claude Code and Codex, with a scratch home, a dummy key and no network but the mock."""

import json
import subprocess
import sys
import uuid
from functools import cache
from pathlib import Path

from citemem.testing import Call, Outside, Script
from tests.agents import mock_model
from tests.needs import missing

_PACKAGES = Path(sys.prefix, "agents", "node_modules")


@cache
def _program(pattern):
    found = next(_PACKAGES.glob(pattern), None)
    if sys.platform != "linux" or found is None:
        missing("Claude Code and Codex are not installed: on Linux, run .ci/install-agents")
    from tests.agents.isolated import UNSHARE

    if subprocess.run([*UNSHARE, "true"]).returncode:
        missing("This machine allows no network namespace to run Claude Code and Codex in")
    return found


class _Client:
    """One user's installation. Sessions stay open side by side until `end_sessions`."""

    def __init__(self, home, distill=None):
        self.program = _program(self.pattern)
        from tests.agents.isolated import URL

        self.home, self.url, self._distill = home, URL, distill
        (home / "tmp").mkdir(parents=True)
        self.environment = {"HOME": str(home), "TMPDIR": str(home / "tmp"), "PATH": "/usr/bin:/bin"}
        self.ids, self._running, self._servers = {}, {}, []

    def citemem(self, *arguments, cwd=None):
        command = [sys.executable, "-m", "citemem_cli", *map(str, arguments)]
        options = {"env": self.environment, "cwd": cwd or self.home, "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, **options, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def say(self, text, *script, session, directory):
        """Runs a turn, and returns each step's `Request`."""
        self._script, self._directory = Script(script), directory
        self._turn(text, session, directory)
        return self._script.requests

    def end_sessions(self):
        for process in self._running.values():
            process.stdin.close()
        while self._running:
            with self._running.popitem()[1] as process:
                process.stdout.read()

    def run_once(self, arguments, *script, directory):
        """Runs the client from its command line, and returns each step's `Request`."""
        self._script, self._directory = Script(script), directory
        self._start("once", arguments, directory)
        self.end_sessions()
        return self._script.requests

    def close(self):
        self.end_sessions()
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _start(self, key, arguments, directory):
        from tests.agents import isolated

        with open(self.home / "stderr.txt", "ab") as errors:
            self._running[key], port = isolated.start(
                [self.program, *arguments],
                env=self.environment,
                cwd=directory,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self._servers.append(mock_model.serve(port, self._answer, self._distill))

    def _answer(self, request):
        reply = self._script.answer(request)
        if isinstance(reply, Outside):
            (self._directory / "outside.txt").write_text(reply.output, "utf-8")
            return self.shell(f"cat outside.txt; exit {int(reply.failed)}")
        return reply

    def _send(self, key, message):
        self._running[key].stdin.write(json.dumps(message).encode() + b"\n")
        self._running[key].stdin.flush()

    def _received(self, key):
        yield from map(json.loads, iter(self._running[key].stdout.readline, b""))
        raise AssertionError(f"{self.name} stopped: {(self.home / 'stderr.txt').read_text()}")


class ClaudeCode(_Client):
    name, pattern = "claude-code", "@anthropic-ai/claude-code-linux-*/claude"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._forked = {}
        quiet = (
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_AUTOUPDATER",
        )
        self.environment |= dict.fromkeys(quiet, "1")
        self.environment |= {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": self.url}

    def shell(self, command):
        return Call("Bash", {"command": command})

    def delegate(self, task):
        return Call("Agent", {"description": "Errand", "prompt": task, "run_in_background": False})

    def fork(self, session, name):
        self._forked[name] = ["--resume", self.ids[session], "--fork-session"]

    def compact(self, session):
        self._turn("/compact", session, self._directory)

    def _turn(self, text, session, directory):
        if session not in self._running:
            how = "--resume" if session in self.ids else "--session-id"
            id = self.ids.setdefault(session, str(uuid.uuid4()))
            streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
            allowed = ["--permission-mode=default", "--allowedTools=Agent,Bash,mcp__citemem"]
            origin = self._forked.pop(session, [])
            self._start(session, ["-p", *origin, how, id, *streams, *allowed], directory)
        self._send(session, {"type": "user", "message": {"role": "user", "content": text}})
        result = next(each for each in self._received(session) if each["type"] == "result")
        assert not result["is_error"], result


_CODEX_CONFIG = """\
model_provider = "mock"
model = "mock"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 30000
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.shell_snapshot = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
"""


class Codex(_Client):
    """Driven through its app server, as its terminal interface and editors drive it."""

    name, pattern = "codex", "@openai/codex-linux-*/vendor/*/bin/codex"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.environment["OPENAI_API_KEY"] = "dummy"
        (self.home / ".codex").mkdir()
        (self.home / ".codex" / "config.toml").write_text(_CODEX_CONFIG.format(url=self.url))

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def delegate(self, task):
        return Call("spawn_agent", {"message": task})

    def fork(self, session, name):
        self._connect()
        self.ids[name] = self._request("thread/fork", threadId=self.ids[session])["thread"]["id"]
        self._open.add(name)

    def compact(self, session):
        self._request("thread/compact/start", threadId=self.ids[session])
        self._until(lambda message: message.get("method") == "turn/completed")

    def _turn(self, text, session, directory):
        if not self._running:
            self._connect()
        if session not in self.ids:
            self.ids[session] = self._request("thread/start", cwd=str(directory))["thread"]["id"]
        elif session not in self._open:
            self._request("thread/resume", threadId=self.ids[session])
        self._open.add(session)
        self._request(
            "turn/start", threadId=self.ids[session], input=[{"type": "text", "text": text}]
        )
        done = self._until(
            lambda message: (
                message.get("method") == "turn/completed"
                and message["params"]["threadId"] == self.ids[session]
            )
        )
        assert done["params"]["turn"]["status"] == "completed", done

    def _connect(self):
        self._start("server", ["app-server"], self.home)
        self._open = set()
        self._request("initialize", clientInfo={"name": "tests", "version": "1"})
        self._send("server", {"method": "initialized"})
        # The user's review, as /hooks records it.
        [listed] = self._request("hooks/list", cwds=[str(self.home)])["data"]
        reviewed = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
        edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": reviewed}
        self._request("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def _request(self, method, **params):
        self._send("server", {"id": (id := uuid.uuid4().hex), "method": method, "params": params})
        reply = self._until(lambda message: message.get("id") == id)
        assert "result" in reply, reply
        return reply["result"]

    def _until(self, is_wanted):
        messages = self._received("server")
        while True:
            message = next(messages)
            if message.get("method") == "mcpServer/elicitation/request":
                # The user allows Codex to run the tool, and agrees to nothing that citemem asks.
                is_codex = "codex_approval_kind" in (message["params"].get("_meta") or {})
                answer = {"action": "accept" if is_codex else "decline", "content": {}}
                self._send("server", {"id": message["id"], "result": answer})
            elif is_wanted(message):
                return message
