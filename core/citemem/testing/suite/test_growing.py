"""Within a session each request begins with the one before it, and still follows memory."""

from itertools import pairwise

import pytest

from citemem.testing import Outside, call

needs = pytest.mark.needs


def save(content, **more):
    return call("memory", action="save", content=content, **more)


def assert_only_grows(requests):
    for before, after in pairwise(requests):
        assert after.system == before.system
        assert after.text.startswith(before.text)


@needs("grows", "live")
@pytest.mark.every_store
def test_a_request_only_grows_through_saves_changes_recall_and_a_restart(host):
    memory = host.memory()
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    bees = memory.save("Keeps bees.")

    def saved_elsewhere(request):
        memory.save("Rows on Sundays.")
        return Outside("Rain.")

    requests = host.say("How are my tomatoes?", "Poorly.", session="a")
    requests += host.say("I sing tenor.", save("Sings tenor.", quote="I sing tenor"), session="a")
    requests += host.say("What is the weather?", saved_elsewhere, "Wet.", session="a")
    assert "Rows on Sundays." in requests[-1].text
    host.restart()
    memory.update(bees.id, text="Keeps wasps.")
    requests += host.say("Do my tomatoes still have blight?", "Yes.", session="a")

    assert_only_grows(requests)
    last = requests[-1].text
    assert "Keeps wasps." in requests[-1].said
    assert last.count("<memory-update>") == 2
    assert last.count("My tomatoes have blight.") == last.count("Sings tenor.") == 1


@needs("live", "recall")
def test_what_is_forgotten_is_disowned_at_once_and_gone_at_the_next_turn(host):
    memory = host.memory()
    memory.log("old", [{"role": "user", "content": "I see a therapist in Kreuzberg on Tuesdays."}])
    fact = memory.save("Sees a therapist on Tuesdays.", session="old")
    memory.save("Keeps bees.")

    def forgotten_elsewhere(request):
        memory.forget(fact.id)
        return Outside("Rain.")

    before, after = host.say("What do I do in Kreuzberg?", forgotten_elsewhere, session="a")
    assert before.text.count("therapist") == 2
    assert "Forgotten" in after.text.partition("<memory-update>")[2]
    if "grows" not in host.cannot:
        assert_only_grows([before, after])
    if "rebuilds" not in host.cannot:
        [rebuilt] = host.say("Thanks.", session="a")
        assert "therapist" not in rebuilt.text
        assert "Keeps bees." in rebuilt.system


@needs("live", "recall")
@pytest.mark.files_only
def test_erasure_reaches_what_a_session_was_shown(host, folder):
    memory = host.memory()
    memory.log("old", [{"role": "user", "content": "I see a therapist in Kreuzberg on Tuesdays."}])
    fact = memory.save("Sees a therapist on Tuesdays.", session="old")
    assert "therapist" in host.say("What do I do in Kreuzberg?", session="a")[0].said

    memory.erase(fact.id)
    [request] = host.say("Thanks.", session="a")
    assert "rebuilds" in host.cannot or "therapist" not in request.text
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert b"therapist" not in file.read_bytes(), file
