"""What the contract suite does not cover, with the real Claude Code and Codex."""

import json
from itertools import pairwise

import pytest
import tomlkit

from citemem import Memory
from citemem.testing import Outside, Script, call
from tests.agents.clients import ClaudeCode, Codex
from tests.core.transfer_samples import said
from tests.dsh.harness import until


@pytest.fixture(params=[ClaudeCode, Codex], ids=lambda client: client.name)
def client(request, tmp_path):
    client = request.param(tmp_path / "home")
    client.citemem(client.name, "install")
    yield client
    client.close()


@pytest.fixture
def say(client, machine):
    return lambda *turn, session: client.say(*turn, session=session, directory=machine.shop)


@pytest.fixture
def memory(client, machine):
    with Memory(client.home / ".citemem") as opened:
        yield opened.in_directory(machine.shop)


def save(content, quote):
    return call("memory", action="save", content=content, quote=quote)


def test_two_open_sessions_each_cite_their_own_words_and_only_grow(client, say, memory):
    requests = say("I keep bees.", Outside("Bees like lime trees."), "Nice.", session="a")
    say("I keep bees, and I sing tenor.", session="b")
    requests += say("Save that.", save("Keeps bees.", "I keep bees"), session="a")
    say("Save it.", save("Sings tenor.", "I sing tenor"), session="b")
    requests += say("Thanks.", session="a")

    cited = {fact.text: fact.citations[0].session for fact in memory.entries()}
    a, b = (f"{client.name}:{client.ids[name]}" for name in "ab")
    assert cited == {"Keeps bees.": a, "Sings tenor.": b}
    for before, after in pairwise(requests):
        assert after.text[: len(before.text)] == before.text
    assert "Sings tenor." in requests[-1].said.partition("<memory-update>")[2]
    assert requests[-1].text.count("Keeps bees.") == 1

    client.compact("a")
    assert "Sings tenor." in say("Go on.", session="a")[0].system
    client.end_sessions()
    before = memory.sessions()
    client.citemem(client.name, "install", "--import")
    assert memory.sessions() == before
    client.citemem("doctor")


def test_the_client_can_be_its_own_distilling_model(client, say, memory):
    how = "-p" if client.name == "claude-code" else "exec --skip-git-repo-check"
    client.citemem(client.name, "install", "--distill-command", f"{client.program} {how}")
    note = {"action": "add", "type": "user", "summary": "Keeps bees.", "quote": "I keep bees"}
    say("I keep bees.", "Nice.", json.dumps({"entries": [note]}), session="a")

    client.end_sessions()
    until(memory.passes)
    client.citemem(client.name, "install", "--import")

    assert [entry.heading for entry in memory.entries()] == ["Keeps bees."]
    assert [session.messages for session in memory.all_projects().sessions()] == [2]


def test_a_subagent_has_the_profile_and_a_session_but_not_the_users_word(client, say, memory):
    memory.save("Sings tenor.")
    error, task = "OSError: the kiln is cold", "Errand: I hate bees."
    errand = Script([Outside(error, failed=True), save("Hates bees.", "I hate bees"), "Finished."])

    def step(request):
        if request.said.startswith(task):
            return errand.answer(request)
        until(lambda: memory.search("Finished"))  # Codex's subagent runs beside its parent
        return "Done."

    say("Look into it.", client.delegate(task), *[step] * 4, session="a")
    client.end_sessions()

    [hit] = [each for each in memory.search(error) if each.role == "tool"]
    assert hit.parent == f"{client.name}:{client.ids['a']}"
    assert (first := memory.messages(hit.session)[0]).role == "assistant"
    assert first.text == task
    assert "Sings tenor." in errand.requests[0].text
    assert "cannot see the conversation" not in errand.requests[-1].result
    assert [fact.text for fact in memory.entries() if fact.confirmed] == ["Sings tenor."]

    before = memory.sessions()
    client.citemem(client.name, "install", "--import")
    assert memory.sessions() == before
    client.citemem("doctor")
    memory.erase_session(hit.parent)
    assert memory.sessions() == []


def test_a_fork_neither_repeats_nor_brings_back_its_parent(client, say, memory):
    say("I keep bees.", "Nice.", session="a")
    client.end_sessions()
    memory.erase_session(f"{client.name}:{client.ids['a']}")

    client.fork("a", "b")
    [request] = say("I sing tenor.", "Lovely.", session="b")
    client.end_sessions()
    client.citemem(client.name, "install", "--import")

    assert "I keep bees." in request.text
    assert said(memory) == [("user", "I sing tenor."), ("assistant", "Lovely.")]


def test_the_first_turn_of_codex_exec_has_the_tools_of_a_slow_server(tmp_path, machine):
    client = Codex(tmp_path / "home")
    path = client.home / ".codex/config.toml"
    path.write_text(path.read_text().replace("mcp_optional_startup_grace_ms", "#"))
    client.citemem("codex", "install")
    config = tomlkit.parse(path.read_text())
    server = config["mcp_servers"]["citemem"]
    server["args"] = ["-c", 'sleep 1; exec "$@"', "sh", server["command"], *server["args"]]
    server["command"] = "sh"
    path.write_text(tomlkit.dumps(config))

    [request] = client.run_once(["exec", "--skip-git-repo-check", "Hi."], directory=machine.shop)
    client.close()

    assert "memory_search" in request.tools
