"""A team's space in the repository, through real hook and MCP processes."""

from citemem import Memory
from tests.test_mcp import reply, started

ASKED = "Which locale should CI pin?"


def with_a_lesson(machine):
    with Memory(machine.shop / "memory") as team:
        team.record("Pin the locale in CI", "Set LC_ALL=C.")


def name_it(machine):
    machine.store.mkdir(exist_ok=True)
    (machine.store / "citemem.toml").write_text("shared = {team = '../../shop/memory'}\n")


def test_hooks_read_it_once_it_is_named_and_tell_of_what_is_forgotten(machine):
    with_a_lesson(machine)
    assert "locale" not in machine.hook("UserPromptSubmit", prompt=ASKED)
    name_it(machine)
    assert "team/memory-1 (shared in team" in machine.hook("UserPromptSubmit", prompt=ASKED)
    assert machine.run("forget", "team/memory-1", "--space", "team").returncode == 0
    assert "do not use or repeat: team/memory-1" in machine.hook("UserPromptSubmit", prompt="Go.")


async def test_mcp_reads_it_and_cannot_change_it(machine):
    with_a_lesson(machine)
    name_it(machine)
    async with started("--trust-client", cwd=machine.shop, HOME=str(machine.home)) as client:
        assert "[team/memory-1]" in await reply(client, "memory_search", keywords=["locale"])
        assert "LC_ALL" in await reply(client, "memory_get", id="team/memory-1")
        refused = await reply(client, "memory", action="forget", id="team/memory-1")
        assert "can only be read" in refused
