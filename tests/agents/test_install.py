"""`citemem claude-code install`, `citemem codex install`, and their `uninstall`."""

import json
import os
import subprocess
import tomllib

import pytest

from citemem import Memory
from tests.core.agent_sessions import Claude
from tests.core.transfer_samples import said, write

THEIRS = {"hooks": [{"type": "command", "command": "say fertig ✓"}]}
CONFIG = """\
# My settings
model = "gpt-5"   # for now

[mcp_servers.docs]
command = 'docs-server'

[tui]
theme = "dark"
"""


def files(machine):
    found = [machine.home / ".claude.json", *machine.home.glob(".c[lo][ad]*/*.*")]
    return {path.name: path.read_text("utf-8") for path in found if path.is_file()}


def test_claude_codes_settings_keep_all_else_through_install_repeat_and_uninstall(machine):
    settings = {"model": "opus", "hooks": {"Stop": [THEIRS], "Notification": []}}
    state = {"mcpServers": {"docs": {"command": "docs-server"}}, "numStartups": 7}
    settings_file = write(machine.home / ".claude/settings.json", settings)
    state_file = write(machine.home / ".claude.json", state)

    assert machine.run("claude-code", "install").returncode == 0
    installed = files(machine)
    assert machine.run("claude-code", "install").stdout == ""
    assert files(machine) == installed
    [theirs, ours] = json.loads(installed["settings.json"])["hooks"]["Stop"]
    assert theirs == THEIRS
    assert ours["hooks"][0]["command"].endswith(" hook claude-code")
    assert [*json.loads(installed[".claude.json"])["mcpServers"]] == ["docs", "citemem"]

    machine.run("claude-code", "uninstall")
    assert [json.loads(p.read_text("utf-8")) for p in (settings_file, state_file)] == [
        settings,
        state,
    ]


@pytest.mark.parametrize(
    "config",
    [
        CONFIG,
        CONFIG.replace("\n", "\r\n"),
        'mcp_servers = { docs = { command = "d" } }\n',
        "mcp_optional_startup_grace_ms = 5000\n",
        "",
    ],
)
def test_codexs_config_keeps_its_text_and_the_users_additions(machine, config):
    (path := machine.home / ".codex/config.toml").parent.mkdir()
    path.write_bytes(config.encode())

    assert "/hooks" in machine.run("codex", "install").stderr
    installed = tomllib.loads(path.read_text())
    assert installed["mcp_servers"]["citemem"]["args"][-1] == "codex"
    assert installed["mcp_optional_startup_grace_ms"] == 5000
    machine.run("codex", "uninstall")

    assert path.read_bytes().decode().split() == config.split()
    assert json.loads((machine.home / ".codex/hooks.json").read_text()) == {}


def test_a_repeat_mends_a_moved_installation_and_keeps_each_hooks_place(machine):
    old = {"type": "command", "command": "'/old env/bin/citemem' hook codex"}
    path = write(
        machine.home / ".codex/hooks.json", {"hooks": {"Stop": [{"hooks": [old]}, THEIRS]}}
    )
    config = '[mcp_servers.citemem]\ncommand = "/old env/bin/citemem"\ntool_timeout_sec = 90\n'
    (machine.home / ".codex/config.toml").write_text(config)

    machine.run("codex", "install")

    assert json.loads(path.read_text("utf-8"))["hooks"]["Stop"][1:] == [THEIRS]
    assert "old env" not in str(files(machine))
    assert "tool_timeout_sec = 90" in files(machine)["config.toml"]


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"a": 1,}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "say done"}}'),
        ("codex", ".codex/config.toml", "model = gpt"),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
    ],
)
def test_settings_that_cannot_be_read_are_named_and_nothing_changes(machine, client, name, text):
    (path := machine.home / name).parent.mkdir(exist_ok=True)
    path.write_text(text)

    done = machine.run(client, "install")

    assert (done.returncode, files(machine)) == (1, {path.name: text})
    assert path.name in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX's")
def test_a_linked_settings_file_in_a_moved_folder_stays_linked(machine, tmp_path):
    real = write(tmp_path / "dotfiles/settings.json", {})
    real.chmod(0o664)
    (folder := tmp_path / "claude").mkdir()
    (folder / "settings.json").symlink_to(real)

    machine.run("claude-code", "install", CLAUDE_CONFIG_DIR=str(folder))

    assert "hook claude-code" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o664
    assert ((folder / ".claude.json").exists(), files(machine)) == (True, {})


def test_the_installed_command_uses_the_store_and_user_that_were_chosen(machine):
    machine.run("claude-code", "install", "--home", "my store", "--user", "ada")
    machine.run("claude-code", "install")
    with Memory(machine.shop / "my store", user="ada") as memory:
        memory.save("Keeps bees.")
    [group] = json.loads(files(machine)["settings.json"])["hooks"]["SessionStart"]
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"}).encode()

    output = subprocess.check_output(
        group["hooks"][0]["command"], shell=True, input=event, env=machine.environment
    )

    assert b"Keeps bees." in output


def test_a_server_that_was_added_by_hand_keeps_its_store_user_and_options(machine, tmp_path):
    arguments = ["mcp", "--home", str(tmp_path / "store"), "--user=ada", "--read-only"]
    server = {"command": "citemem", "args": arguments}
    write(machine.home / ".claude.json", {"mcpServers": {"citemem": server}})
    with Memory(tmp_path / "store", user="ada") as memory:
        memory.save("Keeps bees.")

    for _ in range(2):
        machine.run("claude-code", "install")

    server = json.loads(files(machine)[".claude.json"])["mcpServers"]["citemem"]
    assert server["args"][-4:] == ["mcp", "--client", "claude-code", "--read-only"]
    assert "Keeps bees." in machine.hook("SessionStart", source="startup")


@pytest.mark.parametrize(("answer", "expected"), [("y\n", [("user", "Hi")]), ("n\n", []), ("", [])])
def test_it_offers_to_import_past_sessions(machine, shop, answer, expected):
    write(machine.home / ".claude/projects/-shop/s.jsonl", [Claude(machine.shop).user("Hi")])

    done = machine.run("claude-code", "install", stdin=answer)

    assert (done.returncode, said(shop), shop.undistilled()) == (0, expected, [])
