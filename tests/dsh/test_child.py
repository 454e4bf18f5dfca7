"""Whatever happens to the Python child, DSH's turns go on."""

import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from citemem.testing import call
from citemem_dsh import BUNDLE
from tests.dsh.harness import QUIET_CONFIG, transcript, until
from tests.needs import missing

pytestmark = pytest.mark.skipif(os.name == "nt", reason="These use a shell script and signals.")


class Python:
    """A stand-in for the interpreter that notes each child's process id."""

    def __init__(self, folder):
        self.path, self._pids = folder / "python", folder / "pids"

    def create(self):
        self.path.write_text(
            f"#!/bin/sh\necho $$ >> {shlex.quote(str(self._pids))}\necho Welcome\n"
            f'exec {shlex.quote(sys.executable)} "$@"\n'
        )
        self.path.chmod(0o700)
        return self

    @property
    def pids(self):
        return [int(line) for line in self._pids.read_text().split()]

    def config(self, **more):
        return {**QUIET_CONFIG, "python": str(self.path), **more}


@pytest.fixture
def python(tmp_path):
    return Python(tmp_path).create()


def gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def test_a_child_killed_in_a_turn_is_restarted_and_nothing_is_lost(make, python):
    dsh = make(config=python.config(timeoutMs=20_000)).start()

    def kill(request):
        os.kill(python.pids[0], signal.SIGKILL)
        return "Still here."

    dsh.say("First words.", kill, session="s")
    _, listed = dsh.say("Second words.", call("memory", action="list"), session="s")

    assert not listed.results[0].get("is_error")
    assert len(python.pids) == 2
    said = [text for _, text in transcript(dsh, "s")]
    assert said[:3] == ["First words.", "Still here.", "Second words."]


def test_a_hung_child_is_given_up_on_and_replaced_and_nothing_is_lost(make, python):
    dsh = make(config=python.config(timeoutMs=1500))
    dsh.memory().save("Keeps bees.")
    dsh.start()
    until(lambda: "Keeps bees." in dsh.say("Hello.", session="s")[0].system)
    stopped = python.pids[-1]
    os.kill(stopped, signal.SIGSTOP)

    step, failed = dsh.say("Said into the void.", call("memory", action="list"), session="s")

    assert "Keeps bees." in step.system
    assert "Error: memory is unavailable" in failed.result
    until(lambda: gone(stopped))
    until(lambda: "Keeps bees." in dsh.say("Hello?")[0].system)
    until(lambda: ("user", "Said into the void.") in transcript(dsh, "s"))


def test_a_missing_python_is_named_and_memory_starts_once_it_is_there(make, tmp_path):
    python = Python(tmp_path)
    dsh = make(config=python.config()).start()

    [without] = dsh.say("Said too early.", session="s")
    python.create()

    assert "memory" not in without.tools
    assert f"could not run {python.path}" in dsh.stderr
    until(lambda: "memory" in dsh.say("Now?")[0].tools)
    assert transcript(dsh, "s")[0] == ("user", "Said too early.")


def test_a_misspelt_config_key_is_named_and_the_turn_goes_on(make):
    dsh = make(config={"distil": {"enabled": False}}).start()

    [step] = dsh.say("Hello.")

    assert "memory" not in step.tools
    assert "Unknown config key 'distil.enabled'" in dsh.stderr


def test_unloading_removes_every_registration_and_ends_the_child(make, python):
    dsh = make(config=python.config()).start()
    dsh.say("Before.", session="s")
    assert "citemem:profile" in dsh.probe("registrations")

    dsh.probe("unload")
    [step] = dsh.say("After.", session="s")

    assert gone(python.pids[0])
    assert len(python.pids) == 1
    assert not [name for name in dsh.probe("registrations") if "mem" in name]
    assert "memory_search" not in step.system
    assert dsh.probe("command", session="s", line="/memory") is None
    assert transcript(dsh, "s") == [("user", "Before."), ("assistant", "ok")]


def test_the_child_ends_when_dsh_is_killed(make, python):
    dsh = make(config=python.config()).start()
    dsh.say("Hello.")

    dsh.sdk.client._proc.kill()

    assert until(lambda: gone(python.pids[0]))


@pytest.mark.parametrize("path", ["", ".", ":/opt/lib"])
def test_python_files_in_the_working_directory_are_not_imported(make, path):
    dsh = make(config=QUIET_CONFIG)
    dsh.env["PYTHONPATH"] = path
    (dsh.cwd / "json.py").write_text("raise SystemExit('This is the project\\'s own json.py.')")

    assert "memory" in dsh.start().say("Hello.")[0].tools, dsh.stderr


def test_dsh_plugin_add_finds_the_python_that_holds_the_bundle(make, tmp_path):
    if not shutil.which("pnpm"):
        missing("`dsh plugin add` needs pnpm.")
    environment = tmp_path / "environment"
    bundle = environment / "lib/python3/site-packages/citemem_dsh/bundle"
    shutil.copytree(BUNDLE, bundle)
    (environment / "bin").mkdir()
    python = Python(environment / "bin").create()
    python.path.rename(python.path.with_name("python3"))
    dsh = make(config=QUIET_CONFIG, install=False)
    add = ["plugin", "--profile", "sdk", "add", f"file:{bundle}", "--offline"]
    store = ["--store-dir", tmp_path / "pnpm", "--config.update-notifier=false"]
    subprocess.run([dsh.executable, *add, *store], env=os.environ | dsh.env, check=True)

    assert "memory" in dsh.start().say("Hello.")[0].tools, dsh.stderr
    assert len(python.pids) == 1


def test_the_first_turn_has_the_tools_though_python_starts_slowly(make, python):
    python.path.write_text(python.path.read_text().replace("echo Welcome", "sleep 3"))

    assert "memory" in make(config=python.config()).start().say("Hello.")[0].tools
