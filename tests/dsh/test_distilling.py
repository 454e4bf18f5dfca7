"""Distillation borrows DSH's model."""

import json
import threading

from tests.dsh.harness import QUIET_CONFIG, until
from tests.dsh.mock_model import Capped

SAID = "I am moving to Tartu in June."
NOTE = {"name": "move", "type": "user", "summary": "Moves to Tartu in June.", "quote": SAID}
REPLY = json.dumps({"entries": [{"action": "add", **NOTE}]})


def config(**distill):
    return {**QUIET_CONFIG, "distill": distill}


def passes(model):
    return [request for request in model.asides if "New messages:" in request.text]


def test_an_idle_session_is_distilled_with_its_own_model_and_no_thinking(make, model):
    model.aside = REPLY
    dsh = make("sdk-minimal", config(idleSeconds=0.2), model="deepseek-v4-pro").start()

    dsh.say(SAID)

    [note] = until(lambda: dsh.memory().entries("note"))
    assert [message.text for message in dsh.memory().expand(note.id)] == [SAID]
    assert f"move — said: {SAID}" in dsh.say("Hello.")[0].system
    body = passes(model)[0].body
    assert (body["model"], body["thinking"]) == ("deepseek-v4-pro", {"type": "disabled"})


def test_the_config_chooses_the_model_and_a_failed_request_is_not_an_empty_reply(make, model):
    model.aside = 500
    dsh = make(config=config(model="cheap", maxTokens=333, temperature=0)).start()
    dsh.say(SAID, session="s")

    dsh.probe("command", session="s", line="/memory distill")

    [record] = until(lambda: dsh.memory().passes())
    assert "cheap stopped early" in record["detail"]
    body = passes(model)[0].body
    assert (body["model"], body["max_tokens"], body["temperature"]) == ("cheap", 333, 0)


def test_a_later_start_catches_up_with_the_model_that_the_session_used(make, model):
    model.aside = REPLY
    first = make(config=config(), model="local").start()
    first.say(SAID)
    first.close()
    assert passes(model) == []

    second = make(config=config(), model="remote").start()
    second.say("Hello.")

    until(lambda: second.memory().entries("note"))
    assert [request.body["model"] for request in passes(model)] == ["local"]


def test_a_slow_pass_holds_up_neither_a_turn_nor_the_exit_and_is_not_a_failure(make, model):
    release = threading.Event()
    model.aside = lambda request: release.wait(120) and REPLY
    dsh = make(config=config(idleSeconds=0)).start()
    try:
        dsh.say(SAID)
        until(lambda: passes(model))
        assert "long-term memory" in dsh.say("Hello.")[0].system
        dsh.close()
        assert dsh.memory().passes() == []
    finally:
        release.set()


def test_switched_off_it_never_calls_the_model(make, model):
    dsh = make(config=config(enabled=False, idleSeconds=0, afterMessages=1)).start()
    dsh.say(SAID, session="s")

    refused = dsh.probe("command", session="s", line="/memory distill")
    dsh.say("Hello.")
    dsh.close()

    assert refused["kind"] == "error"
    assert passes(model) == []


def test_a_reply_that_reaches_the_cap_fails_with_an_error_that_names_it(make, model):
    model.aside = Capped('{"entries": []}')
    dsh = make(config=config(maxTokens=333)).start()
    dsh.say(SAID, session="s")

    dsh.probe("command", session="s", line="/memory distill")

    [record] = until(lambda: dsh.memory().passes())
    assert "cap of 333 tokens" in record["error"]
