"""What the contract suite does not cover, with the real Claude Code and Codex."""

import json
from itertools import pairwise

import pytest

from citemem import Memory
from citemem.testing import Outside, call
from tests.agents.clients import ClaudeCode, Codex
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
