"""A person can see what memory gave the model on each turn."""

import pytest

from citemem.testing import Outside


@pytest.mark.needs("grows")
def test_what_a_model_was_given_is_on_record_under_its_turn(host):
    memory = host.memory()
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    bees = memory.save("Keeps bees.")
    host.say("What is the weather?", Outside("Rain."), "Wet.", session="a")
    host.say("How are my tomatoes?", "Poorly.", session="a")

    [session] = {each.id for each in memory.sessions()} - {"old"}
    said = {message.seq: message.text for message in memory.messages(session)}
    given = {line.id: said[each.turn] for each in memory.shown(session) for line in each.lines}
    assert given == {bees.id: "What is the weather?", "old#1": "How are my tomatoes?"}
