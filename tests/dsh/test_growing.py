"""In real DSH each request begins with the last, until something that was shown must go."""

from itertools import pairwise

import pytest

from citemem.testing import call
from tests.dsh.harness import QUIET_CONFIG, until
from tests.dsh.test_turns import new_session


def blocks(request):
    """The whole request, in order. DSH joins neighbouring messages of one role."""
    history = [
        (message["role"], block)
        for message in request.messages
        for block in (message["content"] if isinstance(message["content"], list) else [message])
    ]
    return [request.body.get("system"), request.body["tools"], *history]


def assert_only_grows(requests):
    for before, after in pairwise(map(blocks, requests)):
        assert after[: len(before)] == before


def plant(dsh, claim):
    dsh.memory().log(session := new_session(), [{"role": "user", "content": claim}])
    return dsh.memory().save(claim, session=session)


@pytest.mark.parametrize("name", ["deepseek-flash", "deepseek-v4-pro"])
def test_requests_grow_until_a_forgotten_claim_is_taken_out_and_then_grow_again(make, name):
    dsh = make(config=QUIET_CONFIG, model=name)
    fact = plant(dsh, "I see a therapist in Kreuzberg on Tuesdays.")
    dsh.memory().log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    dsh.start()

    def forget_meanwhile(request):
        dsh.memory().forget(fact.id)
        return call("memory_search", keywords=["nothing"])

    save = call("memory", action="save", content="Sings tenor.", quote="I sing tenor")
    before = dsh.say("How are my tomatoes? I sing tenor.", save, session="s")
    dsh.memory().save("Keeps bees.")
    search = call("memory_search", keywords=["Kreuzberg"])
    before += dsh.say("What do I do in Kreuzberg?", search, forget_meanwhile, session="s")
    after = dsh.say("Thanks.", session="s")
    dsh.close()
    dsh.start().sdk.resume_session("s")
    after += dsh.say("Back again.", session="s")

    assert_only_grows(before)
    assert "blight" in before[0].new_text and "Keeps bees." in before[2].new_text
    assert "therapist" in before[3].result and "Forgotten" in before[4].new_text
    assert_only_grows(after)
    assert "therapist" not in after[0].text and "forgotten" in after[0].new_text
    assert "Keeps bees." in after[0].system and "Sings tenor." in after[0].system
    assert "citemem:" not in dsh.stderr


def test_a_read_only_session_that_resumes_loses_what_was_forgotten_meanwhile(make):
    dsh = make(config={**QUIET_CONFIG, "remember": False})
    fact = plant(dsh, "I see a therapist in Kreuzberg on Tuesdays.")
    search = call("memory_search", keywords=["Kreuzberg"])
    before = dsh.start().say("What do I do in Kreuzberg?", search, session="s")
    before += dsh.say("Thanks.", session="s")
    dsh.close()

    dsh.memory().forget(fact.id)
    dsh.start().sdk.resume_session("s")

    assert_only_grows(before)
    assert "therapist" in before[1].result
    assert "therapist" not in dsh.say("Back again.", session="s")[0].text


def test_after_a_compaction_the_profile_is_current_again(dsh, model):
    session = new_session()
    dsh.say("Filler words. " * 400, session=session)
    dsh.memory().save("Collects barometers.")
    [updated] = dsh.say("More filler.", session=session)
    model.aside = "A digest."

    assert dsh.probe("command", session=session, line="/compact")["kind"] == "success"
    later = dsh.say("Go on.", session=session) + dsh.say("And on.", session=session)

    assert "barometers" not in updated.system and "barometers" in updated.new_text
    assert "barometers" in later[0].system
    assert_only_grows(later)


def delegate(dsh, session, tool, first_reply):
    """Returns a subagent's requests once it has finished. It runs beside its parent."""
    requests, marker = [], new_session()

    def reply(request):
        if "Your parent agent id" not in request.text:
            return "Waiting."
        requests.append(request)
        return first_reply() if len(requests) == 1 else f"Finished {marker}."

    errand = call(tool, description="Errand", prompt="Think it over.", run_in_background=False)
    dsh.say("Delegate.", errand, *[reply] * 6, session=session)
    [finished] = until(lambda: dsh.memory().search(marker, limit=1))
    return requests, finished


def test_a_fork_is_told_when_what_its_parent_was_shown_is_forgotten(dsh):
    session = new_session()
    dsh.memory().log("harbour", [{"role": "user", "content": "The trawler Sigrun leaks diesel."}])
    [asked] = dsh.say("What does the trawler Sigrun leak?", session=session)

    def erase_meanwhile():
        dsh.memory().erase_session("harbour")
        return call("memory_search", keywords=["nothing"])

    (first, second), _ = delegate(dsh, session, "subagent_fork", erase_meanwhile)

    assert "diesel" in asked.new_text and "diesel" in first.text
    assert "forgotten" in second.new_text.lower()


@pytest.mark.parametrize("tool", ["subagent", "subagent_fork"])
def test_erasing_a_session_takes_its_subagents_copy(dsh, tool):
    session = new_session()
    dsh.say("Hello.", session=session)
    _, finished = delegate(dsh, session, tool, lambda: call("memory", action="list"))
    assert finished.session != session and finished.parent == session

    dsh.memory().erase_session(session)

    assert dsh.memory().messages(finished.session) == []
