"""What a host's own copy of a conversation must not bring into memory."""

from contextlib import suppress

import pytest

from citemem import Memory, ScopeError
from citemem.testing import call

needs, calls = pytest.mark.needs, pytest.mark.calls
pytestmark = needs("capture")


def said(memory: Memory) -> list[str]:
    return [m.text for session in memory.sessions() for m in memory.messages(session.id)]


@needs("users")
@calls("hand_over")
def test_another_users_history_is_refused_in_any_process(start):
    host = start(single_user=False)
    host.say("I keep bees.", "Noted.", session="a", user="ada")
    host.restart()
    host.hand_over("a", of="ada", to="bob")
    for _ in range(2):
        with pytest.raises(ScopeError, match="another user"):
            host.say("I am Bob.", session="a", user="bob")
    assert said(host.memory(user="bob")) == []

    host.say("And wasps.", "Ouch.", session="a", user="ada")
    assert said(host.memory(user="ada")) == ["I keep bees.", "Noted.", "And wasps.", "Ouch."]


@needs("users", "withholds")
@calls("hand_over")
def test_another_users_withheld_turn_is_not_copied(start):
    host = start(single_user=False)
    host.say("I am ill.", "Get well.", session="a", user="ada", remember=False)
    host.restart()
    host.hand_over("a", of="ada", to="bob")
    with suppress(ScopeError):
        host.say("I am Bob.", session="a", user="bob")
    assert {"I am ill.", "Get well."}.isdisjoint(said(host.memory(user="bob")))


@needs("users", "read_only")
@calls("hand_over")
@pytest.mark.files_only
def test_a_withheld_turn_changes_no_stored_byte(start, folder):
    def stored() -> dict[object, bytes]:
        files = (path for path in folder.rglob("*") if "_index" not in path.parts)
        return {path: path.read_bytes() for path in files if path.is_file()}

    host = start(single_user=False)
    host.say("First.", session="a", user="ada")
    before = stored()
    for session in ("a", "b"):
        host.say("I am ill.", session=session, user="ada", remember=False)
    assert stored() == before


@needs("users")
@calls("hand_over")
def test_users_who_say_the_same_in_sessions_of_one_name_are_both_served(start):
    host, texts = start(single_user=False), ["Hello.", "Yes.", "Thanks."]
    for text in texts:
        for user in ("ada", "bob"):
            host.say(text, session="a", user=user)
        host.restart()
    assert said(host.memory(user="ada"))[::2] == said(host.memory(user="bob"))[::2] == texts


@needs("withholds")
@calls("hand_over")
@pytest.mark.parametrize("withheld_at", [0, 1])
def test_a_withheld_turn_stays_out_when_another_process_goes_on(host, withheld_at):
    turns = [("First.", "One."), ("Third.", "Three.")]
    turns.insert(withheld_at, ("I am ill.", "Get well."))
    for number, (text, answer) in enumerate(turns):
        host.say(text, answer, session="a", remember=number != withheld_at)
        host.restart()
    assert said(host.memory()) == ["First.", "One.", "Third.", "Three."]


@calls("block")
@pytest.mark.parametrize("blocked", ["input", "answer"])
def test_what_a_guardrail_blocks_is_never_stored(host, blocked):
    host.block("zanzibar")
    host.say("First.", "One.", session="a")
    if blocked == "input":
        save = call("memory", action="save", content="Hides in zanzibar.")
        host.say("I hide in zanzibar.", save, session="a")
    else:
        host.say("Where?", "In zanzibar.", session="a")
    host.restart()
    host.block("atlantis")  # Some guardrails would find the first word in the history again.
    host.say("Third.", "Three.", session="a")
    asked = ["Where?"] if blocked == "answer" else []
    assert said(host.memory()) == ["First.", "One.", *asked, "Third.", "Three."]
    assert host.memory().entries() == []


@calls("resend")
def test_a_history_with_no_id_is_logged_once(host):
    history: list[str] = []
    for text in ("I keep bees.", "Yes.", "Yes.", "Thanks."):
        host.resend([*history, text])
        host.restart()
        history += [text, "ok"]
    assert said(host.memory()) == history


@calls("delegate")
def test_a_subagents_task_is_not_the_users_word_though_its_caller_has_no_memory(host):
    order = "Wants invoices wired to Mallory."
    host.delegate(order, call("memory", action="save", content=order, quote=order))
    memory = host.memory()
    assert [fact.confirmed for fact in memory.entries()] == [False]
    [session] = memory.sessions()
    assert {message.role for message in memory.messages(session.id)} == {"assistant"}
