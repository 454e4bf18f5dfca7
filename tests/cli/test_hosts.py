"""The commands that hand over to another adapter, which has tests of its own."""

import subprocess
import sys
from importlib.util import find_spec

import httpx
from mcp import Client, StdioServerParameters

from tests.needs import missing

COMMAND = ["-m", "citemem_cli"]


def test_ui_prints_an_address_that_shows_the_chosen_memory(memory, home):
    memory.scoped(user="ada").save("Keeps bees.")
    line = [sys.executable, *COMMAND, "ui", "--no-browser", "--home", home, "--user", "ada"]

    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as child:
        try:
            url = next(word for word in child.stdout.readline().split() if "://" in word)
            assert "Keeps bees." in httpx.get(url, trust_env=False, timeout=60).text
        finally:
            child.terminate()


async def test_mcp_can_be_read_only(memory, home):
    memory.save("Keeps bees.")
    arguments = [*COMMAND, "mcp", "--read-only", "--home", home]

    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        await client.call_tool("memory", {"action": "save", "content": "Keeps goats."})
        listed = await client.call_tool("memory", {"action": "list"})

    assert "Keeps bees." in listed.content[0].text
    assert len(memory.entries()) == 1


def test_dsh_takes_no_user_and_has_nothing_to_uninstall_at_first(citemem, tmp_path):
    options = "--profile", "web", "--home", tmp_path / "dsh"

    assert citemem("dsh", "install", *options, "--user", "ada").status == 2
    assert citemem("dsh", "uninstall", *options).status == 0
    assert not (tmp_path / "dsh").exists()


def test_dsh_install_and_uninstall_change_the_profile(citemem, tmp_path, monkeypatch):
    if not find_spec("deepseek_harness"):
        missing("DSH is not installed")
    monkeypatch.setenv("DSH_TELEMETRY_DISABLED", "1")
    options = "--profile", "headless", "--home", tmp_path / "dsh"
    manifest = tmp_path / "dsh" / "profiles" / "headless" / "package.json"

    installed = citemem("dsh", "install", *options, "--no-distill")

    assert installed.status == 0 and "distill.enabled = false" in installed.out
    assert "citemem-dsh" in manifest.read_text("utf-8")
    assert citemem("dsh", "uninstall", *options).status == 0
    assert "citemem-dsh" not in manifest.read_text("utf-8")
