"""`citemem hook`, as a real process that is given the clients' events."""

import json
import shlex
import subprocess
import sys
import threading
import time

import pytest

from citemem import Memory
from tests.core.agent_sessions import Claude, Codex
from tests.core.transfer_samples import exchange, said
from tests.dsh.harness import until

claude = Claude()


def test_hooks_and_import_store_each_message_once_under_one_name(machine, shop):
    records = Claude(machine.shop)
    machine.append("s-1", records.user("I keep bees."), records.reply("Nice."))
    machine.hook("Stop")
    machine.append("s-1", records.user("Two hives."))
    machine.run("import", machine.transcript("s-1"))
    machine.append("s-1", records.reply("Good."))
    machine.hook("SessionEnd", cwd=str(machine.home))

    texts = [message.text for message in shop.messages("claude-code:s-1")]
    assert texts == ["I keep bees.", "Nice.", "Two hives.", "Good."]
    assert shop.projects() == ["example.com/ada/shop"]


def test_a_new_session_learns_where_the_last_one_stopped_even_if_it_was_killed(machine, shop):
    shop.scoped(project="blog").log("elsewhere", exchange("Write a post.", "Written."))
    machine.hook("SessionStart", source="startup")
    work = [record for _ in range(50) for record in claude.tool("Bash", "PASS")]
    machine.append("s-1", claude.user("Port the cart."), *work, claude.reply("Coupons are left."))

    context = machine.hook("SessionStart", "s-2", source="startup")

    last = context.partition("<memory-last-session>")[2]
    assert "user: Port the cart." in last
    assert "assistant: (after outside text) Coupons are left." in last
    assert ("PASS" in last, "post" in last) == (False, False)
    assert "Coupons" not in machine.hook("SessionStart", "s-2", source="compact")


def test_a_closing_thanks_does_not_hide_where_the_work_stopped(machine, shop):
    shop.log("old", exchange("Port the cart.", "Coupons are left."))
    shop.log("old", exchange("Thanks, that's it for now.", "You're welcome!"))

    assert "Coupons are left." in machine.hook("SessionStart", source="startup")


def test_the_profile_comes_once_and_again_after_compaction(machine, shop):
    shop.save("Keeps bees.")

    assert "Keeps bees." in machine.hook("UserPromptSubmit", prompt="Hi")  # no start was seen
    assert machine.hook("SessionStart", source="resume") == ""
    machine.append("s-1", claude.user("My sister Noor studies pottery in Chengdu."))
    assert machine.hook("UserPromptSubmit", prompt="Where does Noor study pottery?") == ""
    assert "Keeps bees." in machine.hook("SessionStart", source="compact")
    assert "Chengdu" in machine.hook("UserPromptSubmit", prompt="Where does Noor study pottery?")


def test_a_large_profile_stays_within_what_claude_code_passes_on(machine, shop):
    for number in range(120):
        shop.save(f"Owns kiln number {number}, " + "which fires stoneware, " * 5)
    (machine.store / "citemem.toml").write_text("format = 1\nmax_bytes = 50000\n")

    assert 6000 < len(machine.hook("SessionStart", source="startup")) < 10_000


def test_only_what_the_user_typed_brings_recall(machine, shop):
    shop.log("old", exchange("My sister Noor studies pottery in Chengdu."))
    question = "Where does Noor study pottery?"
    machine.hook("SessionStart", source="compact")

    assert not machine.hook("UserPromptSubmit", prompt=f"<task-notification>{question}")
    assert not machine.hook("UserPromptSubmit", prompt=question, agent_id="a-1")
    assert "Chengdu" in machine.hook("UserPromptSubmit", prompt=question)


def test_codex_without_a_transcript_reads_memory_and_logs_nothing(machine, shop):
    shop.save("Keeps bees.")
    ephemeral = {"client": "codex", "transcript_path": None}

    assert "Keeps bees." in machine.hook("SessionStart", source="startup", **ephemeral)
    machine.hook("Stop", last_assistant_message="Hello.", **ephemeral)
    assert (said(shop), machine.run("doctor").returncode) == ([], 0)


def test_a_codex_subagents_transcript_does_not_replace_its_parents(machine, shop):
    codex = Codex(session="s-1")
    machine.append("s-1", codex.header(), *codex.user("Fix it."))
    machine.hook("Stop", client="codex")
    child = {"agent_id": "c", "transcript_path": str(machine.transcript("child"))}
    machine.hook("UserPromptSubmit", client="codex", prompt="Task", **child)
    machine.append("s-1", *codex.reply("Fixed."))
    machine.hook("SessionStart", "s-2", client="codex", source="startup")

    assert said(shop) == [("user", "Fix it."), ("assistant", "Fixed.")]


def test_the_last_session_is_not_a_subagents(machine, shop):
    machine.append("s-1", claude.user("Port the cart."))
    machine.hook("Stop")
    machine.append("s-1", claude.reply("Coupons are left."))
    machine.append("child", claude.user("Look around.", isSidechain=True, agentId="a"))

    machine.hook(
        "SubagentStop", agent_id="a", agent_transcript_path=str(machine.transcript("child"))
    )

    assert shop.sessions()[0].id == "claude-code:s-1/a"
    assert "Coupons are left." in machine.hook("SessionStart", "s-2", source="startup")


@pytest.mark.parametrize("exit_code", [0, 1])
def test_codex_gets_a_known_fix_only_if_the_command_failed(machine, shop, exit_code):
    error, codex = "Error: ENOSPC: no space left on device", Codex(session="s-1")
    shop.record("Prune the images", f"{error}\nRun docker system prune.", ["docker"])
    machine.hook("SessionStart", client="codex", source="startup")
    item = {"type": "CommandExecution", "id": "call_1", "exit_code": exit_code}
    done = codex.record("event_msg", {"type": "item_completed", "item": item})
    machine.append("s-1", codex.header(), done)

    context = machine.hook("PostToolUse", client="codex", tool_use_id="call_1", tool_response=error)

    assert ("docker system prune" in context) == bool(exit_code)


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["codex"], "{not json", "not JSON"),
        (["codex"], "[]", "has no hook_event_name"),
        (["codex"], '{"hook_event_name": "UserPromptSubmit", "session_id": "../s"}', "prompt"),
        (["cursor", "--fast"], "{}", "Usage: citemem hook"),
    ],
)
def test_bad_input_ends_quietly_and_doctor_shows_the_cause(machine, arguments, stdin, cause):
    done = machine.run("hook", *arguments, stdin=stdin)

    assert (done.returncode, done.stdout) == (0, "")
    assert cause in machine.run("doctor").stdout


def test_a_failing_store_is_shown_by_doctor_until_the_hook_works_again(machine):
    machine.store.write_text("A file is in the way.")
    machine.append("s-1", claude.user("I keep bees."))
    machine.hook("Stop")
    machine.store.unlink()

    doctor = machine.run("doctor")
    assert doctor.returncode == 1
    assert "claude-code Stop" in doctor.stdout
    machine.hook("Stop")
    assert machine.run("doctor").returncode == 0
    with Memory(machine.store) as memory:
        assert said(memory) == [("user", "I keep bees.")]


def test_a_hook_gives_up_on_a_busy_store_and_the_turn_is_logged_later(machine, shop):
    shop.save("Keeps bees.")
    held, release = threading.Event(), threading.Event()
    holder = threading.Thread(
        target=shop._store.write, args=[lambda *_: (held.set(), release.wait(25))]
    )
    holder.start()
    held.wait()
    machine.append("s-1", claude.user("Goodbye."))
    try:
        machine.hook("SessionEnd")
        assert holder.is_alive()
    finally:
        release.set()
        holder.join()

    until(lambda: said(shop) == [("user", "Goodbye.")])
    assert "gave up" in machine.run("doctor").stdout


def test_a_hook_imports_no_heavy_library_and_no_job_that_it_does_not_do(machine, shop):
    shop.log("old", exchange("My sister Noor studies pottery in Chengdu."))
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Noor's pottery?"}

    done = machine.run("hook", "codex", stdin=json.dumps(event), PYTHONPROFILEIMPORTTIME="1")

    assert "Chengdu" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"click", "rich", "mcp", "asyncio", "subprocess", "tomlkit", "msgspec"}
    assert imported.isdisjoint(heavy)
    jobs = ("tools.handlers", "entries.revisions", "entries.erasure", "hiding.finding")
    assert imported & {f"citemem.{job}" for job in jobs} == set()


def test_what_is_said_while_memory_is_off_is_never_logged(machine, shop, tmp_path):
    shop.save("Keeps bees.")
    records, worktree = Claude(machine.shop), tmp_path / "clone"
    (worktree / ".git").mkdir(parents=True)
    (worktree / ".git/config").write_bytes((machine.shop / ".git/config").read_bytes())
    (machine.shop / "src").mkdir()
    machine.run("off", cwd=machine.shop / "src")

    assert machine.hook("SessionStart", source="startup") == ""
    assert machine.hook("SessionStart", "s-2", source="startup", cwd=str(worktree)) == ""
    assert "bees" in machine.hook("SessionStart", "s-3", source="startup", cwd=str(machine.home))
    machine.append("s-1", records.user("A secret plan."))
    assert "memory is off" in machine.run("import", machine.transcript("s-1")).stderr

    machine.run("on")
    assert "Keeps bees." in machine.hook("UserPromptSubmit", prompt="Hello.")
    machine.append("s-1", records.user("Hello."))
    machine.hook("Stop")
    assert said(shop) == [("user", "Hello.")]


DISTILLER = """
import json, os, pathlib, subprocess, sys, time
sys.stdin.read()
while not pathlib.Path.home().joinpath("go").exists():
    time.sleep(0.02)
event = {"hook_event_name": "SessionStart", "session_id": "inner", "source": "startup"}
hook = [sys.executable, "-m", "citemem_cli", "hook", "claude-code"]
assert subprocess.check_output(hook, input=json.dumps(event).encode()) == b""
note = {"action": "add", "name": "editor", "type": "user", "summary": "Writes code in Helix."}
print(json.dumps({"entries": [{**note, "quote": "I write code in Helix"}]}))
"""


def test_distillation_is_off_until_a_command_is_named_and_then_outlasts_the_hook(machine, shop):
    machine.append("s-0", Claude(session="s-0").user("I write code in Helix."))
    machine.hook("SessionEnd", "s-0")
    (script := machine.home / "model.py").write_text(DISTILLER)
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    machine.run("claude-code", "install", "--distill-command", join([sys.executable, str(script)]))
    machine.append("s-1", claude.user("I write code in Helix."))

    machine.hook("SessionEnd")
    assert shop.passes() == []
    (machine.home / "go").touch()

    until(shop.passes)
    assert [(each["session"], each.get("error")) for each in shop.passes()] == [
        ("claude-code:s-1", None)
    ]
    assert shop.get("editor").description == "Writes code in Helix."


def test_doctor_shows_why_distillation_could_not_start(machine):
    machine.run("codex", "install", "--distill-model", "nobody:nothing")
    codex = Codex(session="s-1")
    machine.append("s-1", codex.header(), *codex.user("I keep bees."))
    machine.hook("PreCompact", client="codex")

    until(lambda: time.sleep(0.5) or list(machine.home.rglob("codex distill.json")))
    assert "nobody:nothing" in machine.run("doctor").stdout


def test_doctor_drops_a_failed_distillation_once_a_retry_has_worked(machine):
    machine.run("claude-code", "install", "--distill-command", "exit 3")
    machine.append("s-1", claude.user("I keep bees."))
    machine.hook("SessionEnd")
    until(lambda: time.sleep(0.5) or list(machine.home.rglob("claude-code distill.json")))
    told = machine.run("doctor").stdout
    assert "exited with 3" in told and "citemem distill -A claude-code:s-1" in told

    (script := machine.home / "model.py").write_text("print('{\"entries\": []}')")
    machine.run("distill", "-A", "claude-code:s-1", "--command", f'"{sys.executable}" "{script}"')

    assert machine.run("doctor").returncode == 0


@pytest.mark.parametrize(
    ("command", "warns"),
    [
        ("python model.py", True),
        ("./model --fast", True),
        ("claude -p --model haiku", False),
        ("ollama run hf.co/acme/small", False),
        ('python "$HOME/my model.py"', False),
        ("cd ~/tools && python model.py", False),
    ],
)
def test_install_warns_of_a_relative_path_in_the_distilling_command(machine, command, warns):
    done = machine.run("claude-code", "install", "--distill-command", command)
    assert (done.returncode, "Give the full path" in done.stderr) == (0, warns)
