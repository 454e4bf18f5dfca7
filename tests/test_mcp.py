"""The MCP server, through the official client: in this process, and as `citemem mcp` over stdio."""

import asyncio
import shutil
import subprocess
import sys
import sysconfig
import threading

import pytest
from mcp import Client, MCPError, StdioServerParameters

from citemem import Memory, ScopeError, StoreError
from citemem_mcp import PROFILE_URI, create_server

COMMAND = shutil.which("citemem", path=sysconfig.get_path("scripts"))


def started(*arguments, cwd, mode="auto", **env):
    cwd.mkdir(parents=True, exist_ok=True)
    server = StdioServerParameters(command=COMMAND, args=["mcp", *arguments], cwd=cwd, env=env)
    return Client(server, mode=mode)


async def reply(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def profile(client):
    return (await client.read_resource(PROFILE_URI)).contents[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_instructions_are_the_guidance_and_the_profile(memory, mode):
    memory.save("Keeps bees.")
    async with Client(create_server(memory), mode=mode) as client:
        assert client.instructions == memory.prompt().system
        assert "Keeps bees." in client.instructions


async def test_the_profile_resource_is_always_current(memory):
    async with Client(create_server(memory, trust_client=True)) as client:
        assert [each.uri for each in (await client.list_resources()).resources] == [PROFILE_URI]
        assert await profile(client) == "The profile is empty."
        fact = memory.save("Keeps bees.")
        assert await profile(client) == memory.prompt().profile
        await reply(client, "memory", action="forget", id=fact.id)
        assert "bees" not in await profile(client)


async def test_an_unknown_resource_is_refused_with_the_name_of_the_one_there_is(memory):
    async with Client(create_server(memory)) as client:
        with pytest.raises(MCPError, match=PROFILE_URI):
            await client.read_resource("citemem://other")


async def test_a_store_that_fails_is_not_shown_as_an_empty_profile(memory, monkeypatch):
    def fail(scope, job):
        raise StoreError("The connection was lost.")

    monkeypatch.setattr(memory._store.backend, "read", fail)
    async with Client(create_server(memory)) as client:
        assert "long-term memory" in client.instructions
        with pytest.raises(MCPError, match="connection was lost"):
            await profile(client)


@pytest.mark.parametrize(("facts", "notes"), [(60, 0), (0, 60), (60, 60)])
@pytest.mark.parametrize("thing", ["kiln", "陶艺窑", "🐝🐝🐝🐝🐝🐝"])
async def test_long_instructions_end_in_whole_entries_before_a_client_cuts_them(
    folder, facts, notes, thing
):
    (folder / "_user").mkdir(parents=True)
    for n in range(notes):
        note = f"Fired {thing} number {n} of the set.\n"
        (folder / f"_user/note-{n}.md").write_text(note, "utf-8")
    with Memory(folder, single_user=True) as memory:
        for n in range(facts):
            memory.save(f"Owns {thing} number {n} of the set.", tags=[] if n else ["pinned"])
        async with Client(create_server(memory)) as client:
            text = client.instructions
            assert (await profile(client)).count("number") > text.count("number")
    assert 1200 < len(text.encode("utf-16-le")) // 2 <= 2048
    assert text.count("number") == text.count("of the set.")
    assert text.count("<memory-") == text.count("</memory-") == bool(facts) + bool(notes)
    assert (f"Owns {thing} number 0" in text) == bool(facts)
    assert PROFILE_URI in text


@pytest.mark.parametrize("remember", [True, False])
async def test_annotations_say_which_tools_can_change_memory(memory, remember):
    async with Client(create_server(memory, remember=remember)) as client:
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    writing = {name for name, hint in hints.items() if not hint.read_only_hint}
    assert writing == ({"memory", "memory_record"} if remember else set())
    assert {name for name, hint in hints.items() if hint.destructive_hint} == writing
    assert {hint.open_world_hint for hint in hints.values()} == {False}


async def test_what_is_saved_is_shown_as_uncited_even_with_a_quote(memory):
    memory.log("elsewhere", [{"role": "user", "content": "I keep bees on the roof."}])
    async with Client(create_server(memory, trust_client=True)) as client:
        saved = await reply(
            client, "memory", action="save", content="Keeps bees.", quote="I keep bees on the roof"
        )
        [fact] = memory.entries()
        assert fact.citations == []
        assert "uncited" in saved
        assert "uncited" in await reply(client, "memory_get", id=fact.id)
        assert "uncited" in await reply(client, "memory_expand", name=fact.id)


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [("memory", None, "action"), ("memory", {"user": "bob"}, "user"), ("other", {}, "memory_get")],
)
async def test_a_bad_call_is_a_tool_error_that_the_model_can_read(memory, tool, arguments, named):
    async with Client(create_server(memory)) as client:
        result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert named in result.content[0].text


def test_a_memory_that_names_no_user_is_not_served(folder):
    with Memory(folder) as memory, pytest.raises(ScopeError):
        create_server(memory)


async def test_the_server_answers_while_a_save_waits_for_the_store(folder):
    held, release = threading.Event(), threading.Event()
    with Memory(folder, single_user=True) as memory, Memory(folder) as other:
        async with Client(create_server(memory)) as client:
            holder = asyncio.create_task(
                asyncio.to_thread(other._store.write, lambda *_: (held.set(), release.wait(20)))
            )
            await asyncio.to_thread(held.wait)
            saving = asyncio.create_task(reply(client, "memory", action="save", content="Is tall."))
            await asyncio.sleep(0.1)
            assert (await client.list_tools()).tools
            assert not saving.done()
            release.set()
            assert "Saved" in await saving
            await holder


async def test_with_no_path_the_command_keeps_one_store_for_the_user_in_any_directory(tmp_path):
    home = {"HOME": str(tmp_path / "me"), "USERPROFILE": str(tmp_path / "me")}
    async with started("--trust-client", cwd=tmp_path / "shop", **home) as client:
        await reply(client, "memory", action="save", content="Prefers aisle seats, 靠走道.")
        await reply(client, "memory", action="save", content="Deploys Fridays.", scope="project")
        assert "Fridays" in await profile(client)
    async with started(cwd=tmp_path / "blog", mode="legacy", **home) as client:
        assert "Prefers aisle seats, 靠走道." in client.instructions
        assert "Fridays" not in client.instructions
    assert "aisle" in (tmp_path / "me/.citemem/memory.jsonl").read_text("utf-8")
    assert list((tmp_path / "shop").iterdir()) == []


async def test_the_command_serves_the_user_and_the_store_that_it_is_given(folder, tmp_path):
    with Memory(folder) as memory:
        memory.save("Owns the store.")
        async with started("--user", "ada", cwd=tmp_path, CITEMEM_HOME=str(folder)) as client:
            assert "Owns" not in client.instructions
            await reply(client, "memory", action="save", content="Keeps bees.")
        assert [fact.text for fact in memory.scoped(user="ada").entries()] == ["Keeps bees."]


async def test_the_command_can_be_read_only(folder, tmp_path):
    async with started("--read-only", "--home", str(folder), cwd=tmp_path) as client:
        assert "read-only" in await reply(client, "memory", action="save", content="Keeps bees.")
    assert not (folder / "memory.jsonl").exists()


def test_the_command_ends_quietly_when_the_client_hangs_up(tmp_path):
    done = subprocess.run(
        [COMMAND, "mcp"], input=b"", capture_output=True, cwd=tmp_path, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_without_the_extra_the_import_says_how_to_get_it():
    program = "import sys; sys.modules['mcp'] = None; import citemem_mcp"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[mcp]"' in done.stderr
