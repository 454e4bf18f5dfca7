"""`citemem distill --all-users` covers everyone, and keeps them apart."""

import pytest

from citemem_cli.commands import distill
from tests.talk import user

WORDS = {None: "newts", "ada": "bees", "bob": "yaks"}


@pytest.fixture
def requests(memory, monkeypatch):
    for name, word in WORDS.items():
        own = memory.scoped(user=name) if name else memory
        for project in ("shop", "farm"):
            view = own.scoped(project=project)
            view.log("chat", [user(f"I keep {word} at the {project}.")])
            for text in (f"Keeps {word} here.", f"Keeps many {word} here."):
                view.save(text, scope="project")
    memory.space("support").save("Sells geese.")
    sent = []
    monkeypatch.setattr(distill, "_chat_model", lambda name: lambda text: sent.append(text) or "[]")
    return sent


@pytest.mark.parametrize("job", [[], ["--tidy"]])
def test_no_request_holds_the_words_of_two_users(citemem, requests, job):
    cost = citemem("distill", "--all-users", "--dry-run", "--json", *job).json
    result = citemem("distill", "--all-users", "--model", "any", "--json", *job)
    held = [[word for word in [*WORDS.values(), "geese"] if word in text] for text in requests]
    assert held == [[WORDS[record["user"]]] for record in result.json]
    assert {(record["user"], record["project"]) for record in result.json} == {
        (name, project) for name in WORDS for project in ("shop", "farm")
    }
    assert cost["passes"] == len(requests) and result.err.count("input tokens") == 1


def test_each_pass_names_its_user(citemem, requests):
    out = citemem("distill", "--all-users", "--model", "any").out
    assert all(f"{name}  chat" in out for name in ("(owner)", "ada", "bob"))


@pytest.mark.parametrize("job", [[], ["--tidy"]])
def test_a_model_that_always_fails_is_not_asked_for_every_user(
    citemem, memory, requests, monkeypatch, job
):
    for number in range(5):
        own = memory.scoped(user=f"z{number}")
        own.log("chat", [user("I keep geese.")])
        own.save("Keeps geese here."), own.save("Keeps many geese here.")
    monkeypatch.setattr(distill, "_chat_model", lambda name: lambda text: "Not JSON.")
    result = citemem("distill", "--all-users", "--model", "any", "--json", *job)
    assert result.status == 1 and "in a row" in result.err
    assert {record["user"] for record in result.json} <= set(WORDS)


@pytest.mark.parametrize("other", [["chat"], ["--user", "ada"], ["--project", "shop"]])
def test_it_cannot_be_narrowed(citemem, requests, other):
    assert citemem("distill", "--all-users", "--model", "any", *other).status == 2
