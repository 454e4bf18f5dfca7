"""`citemem distill` says what it will cost, and counts a session as failed only if it ends so."""

from types import SimpleNamespace

import pytest

from citemem import CutOff
from citemem_cli.commands import distill
from tests.talk import user


@pytest.fixture
def requests(memory, monkeypatch):
    """What a model was sent, for a session of about 125,000 tokens. It cuts off its first reply."""
    memory.log("chat", [user(f"Part {number}. " + "word " * 2000) for number in range(50)])
    sent = []

    def model(request):
        sent.append(request)
        if len(sent) == 1:
            raise CutOff(512)
        return "[]"

    monkeypatch.setattr(distill, "_chat_model", lambda name: model)
    return sent


def test_a_dry_run_needs_no_model_and_changes_nothing(citemem, memory, requests):
    assert "50 messages in 1 session" in citemem("distill", "--dry-run").out
    assert 125_000 < citemem("distill", "--dry-run", "--json").json["input_tokens"] < 140_000
    assert "--model" in citemem("distill").err
    assert (requests, memory.undistilled()) == ([], ["chat"])


def test_a_person_is_asked_before_a_large_run(citemem, memory, requests, monkeypatch):
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(distill, "sys", SimpleNamespace(stdin=terminal))
    refused = citemem("distill", "--model", "any", stdin="n\n")
    assert (refused.status, requests) == (1, []) and "input tokens" in refused.err
    assert citemem("distill", "--model", "any", "--yes").status == 0


def test_a_script_is_told_the_cost_and_a_cut_off_that_was_made_good_is_no_failure(
    citemem, memory, requests
):
    result = citemem("distill", "--model", "any")
    assert (result.status, memory.undistilled()) == (0, [])
    assert "input tokens" in result.err and "cap of 512 tokens" in result.out
