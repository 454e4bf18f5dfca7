"""Real DSH, in a scratch home, talking only to a `MockModel`."""

import http.client
import importlib.util
import json
import os
import shutil
import subprocess
import sysconfig
import time
import uuid
from pathlib import Path

import citemem_dsh
from tests.needs import missing

QUIET = [
    {"id": "session-log-deepseek", "config": {"enabled": False}},
    {"id": "plugin-package-inventory-deepseek", "config": {"enabled": False}},
]
QUIET_CONFIG = {"distill": {"enabled": False}, "timeoutMs": 30_000}
"""No model calls behind a test's back, and patience with a busy machine."""


def need_dsh():
    if importlib.util.find_spec("deepseek_harness") is None:
        missing("DSH is not installed: pip install --pre deepseek-harness-sdk")
    return shutil.which("dsh", path=sysconfig.get_path("scripts"))


def until(condition, seconds=30):
    """The condition's first true value. The plugin logs and distils behind the turn's back."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Timed out."
        time.sleep(0.02)
    return value


def transcript(dsh, session):
    return [(message.role, message.text) for message in dsh.memory().messages(session)]


class Dsh:
    """`config` replaces the plugin's config; None leaves the profile's own in force."""

    def __init__(self, folder, mock, profile="sdk", config=None, rows=(), install=True, **options):
        self.executable = need_dsh()
        self.home, self.cwd = Path(folder) / "home", Path(folder) / "shop"
        self.model, self.profile, self.options = mock, profile, options
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)
        self.env = {
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": mock.url,
            "DEEPSEEK_API_KEY": "mock",
            "NO_PROXY": "127.0.0.1",
        }
        if install:
            assert citemem_dsh.install(profile, home=self.home).done
        self._port_file = Path(folder) / f"port-{uuid.uuid4().hex}"
        self._patch = self._port_file.with_suffix(".yml")
        probe = {
            "id": "probe",
            "name": str(Path(__file__).with_name("probe.js")),
            "config": {"portFile": str(self._port_file)},
        }
        own = [] if config is None else [{"id": "citemem", "config": config}]
        self._patch.write_text(json.dumps([*QUIET, *own, *rows, {"insert": [probe]}]))
        self.sdk = self._memory = None

    def start(self):
        from deepseek_harness import DeepSeekHarness

        self._port_file.unlink(missing_ok=True)
        self.sdk = DeepSeekHarness(
            dsh_home=str(self.home),
            cwd=str(self.cwd),
            env=self.env,
            patches=(str(self._patch),),
            profile=self.profile,
            initialize_timeout_seconds=90,
            **{"shutdown_timeout_seconds": 10, **self.options},
        )
        self.sdk.start()
        return self

    def close(self):
        if self.sdk:
            self.sdk.close()
        if self._memory:
            self._memory.close()
            self._memory = None

    def say(self, text, *script, session=None):
        """Run a whole turn, and return the request of each of its steps."""
        self.model.script.extend(script)
        first = len(self.model.steps)
        self.last = self.sdk.run(text, session_id=session)
        assert self.last.finish_reason == "completed", (self.last.events[-1], self.stderr)
        return self.model.steps[first:]

    def launch(self, *arguments):
        """Start the `dsh` command itself, for the profiles that the SDK does not drive."""
        return subprocess.Popen(
            [self.executable, "--profile", self.profile, "--patch", self._patch, *arguments],
            cwd=self.cwd,
            env=os.environ | self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def probe(self, action, **params):
        until(self._port_file.exists, 90)
        connection = http.client.HTTPConnection("127.0.0.1", int(self._port_file.read_text()))
        try:
            connection.request("POST", f"/{action}", json.dumps(params))
            answer = json.load(connection.getresponse())
        finally:
            connection.close()
        assert not (isinstance(answer, dict) and "thrown" in answer), answer["thrown"]
        return answer

    @property
    def stderr(self):
        return "\n".join(self.sdk.client._stderr_lines)

    def memory(self, directory=None):
        """The store as the plugin sees it from the working directory."""
        self._memory = self._memory or citemem_dsh.open_memory(self.home)
        return self._memory.in_directory(directory or self.cwd)
