"""`citemem distill --tidy` and `--instructions`."""

import pytest

from citemem_cli.commands import distill
from tests.talk import proposing, user


@pytest.fixture
def use(monkeypatch):
    return lambda model: monkeypatch.setattr(distill, "_chat_model", lambda name: model)


def test_tidying_says_its_cost_and_is_logged_and_undone(citemem, memory, use):
    assert "too few entries" in citemem("distill", "--tidy", "--command", "false").err
    old, new, other = map(memory.save, ["Lives in Leeds.", "Lives in Cork.", "Keeps bees."])
    assert (
        "Tidying 3 entries takes about 1 model call"
        in citemem("distill", "--tidy", "--dry-run").out
    )
    assert citemem("distill", "--tidy", "--dry-run", "--json").json["entries"] == 3

    retire = {"action": "contradict", "ids": [old.id], "quote": new.text}
    use(proposing(retire, {"action": "merge", "ids": [new.id, other.id]}))
    result = citemem("distill", "--tidy", "--model", "any")
    assert result.status == 0 and "input tokens" in result.err and "citemem restore" in result.err
    for shown in (result.out, citemem("distill-log").out):
        assert "tidying  entries 1-3" in shown and f"retire fact {old.id}" in shown
        assert f"refused {new.id}, {other.id}: the entries have no subject in common" in shown
    assert citemem("restore", old.id).status == 0 and memory.count() == 3

    use(lambda prompt: "No.")
    failed = citemem("distill", "--tidy", "--model", "any")
    assert failed.status == 1 and "1 model call failed" in failed.err
    assert "takes no SESSION" in citemem("distill", "chat", "--tidy", "--model", "any").err


def test_tidying_covers_every_project_unless_one_is_named(citemem, memory):
    for project in ("shop", "blog"):
        for day in ("Monday", "Friday"):
            memory.scoped(project=project).save(f"Deploys on {day}.", scope="project")
    asked = "distill", "--tidy", "--dry-run", "--json"
    assert citemem(*asked).json["entries"] == 4
    assert citemem(*asked, "--project", "shop").json["entries"] == 2


def test_instructions_reach_the_model(citemem, memory, use):
    memory.log("chat", [user("I keep bees.")])
    use(model := proposing())
    assert citemem("distill", "--model", "any", "--instructions", "Skip {hobbies}.").status == 0
    assert "Skip {hobbies}." in model.requests[0]
