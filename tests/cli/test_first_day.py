"""What a newcomer types, and whether the answer tells them what to do next."""

import pytest

SAID = "I live in Leeds. I keep bees. My sister is called Noor."
SESSION = "claude-code:6b550a20-1123-4fb0-979a-35f0e8ff39fe"


@pytest.fixture
def fact(memory):
    memory.log("chat", [{"role": "user", "content": SAID}])
    return memory.save("Lives in Leeds.", session="chat")


def test_erase_shows_the_whole_messages_before_it_asks(citemem, memory, fact):
    for id in (fact.id, "chat#1"):
        asked = citemem("erase", id, stdin="n\n")
        assert asked.status == 1 and "1 message above" in asked.err and SAID in asked.err

    memory.forget(fact.id)
    assert "Noor" in citemem("erase", fact.id, stdin="n\n").err


def test_a_corrected_message_is_labelled(citemem, memory, fact):
    assert "superseded" not in citemem("search", "Leeds").out
    memory.update(fact.id, text="Lives in York.")

    for command in (("search", "Leeds"), ("sessions", "chat"), ("expand", "chat#1")):
        assert "(superseded)" in citemem(*command).out
    assert citemem("sessions", "chat", "--json").json[0]["superseded"] == ["I live in Leeds."]


def test_a_message_that_is_quoted_twice_is_shown_once(citemem, memory):
    memory.log("chat", [{"role": "user", "content": "I keep bees, and I sell their honey."}])
    for quote in ("I keep bees", "keep bees, and I sell"):
        save = {"action": "save", "content": "Keeps bees.", "quote": quote}
        memory.call("memory", save, session="chat")
    [fact] = memory.entries()

    assert len(fact.citations) == 2
    assert citemem("expand", fact.id).out.splitlines()[1:] == [
        "  I keep bees, and I sell their honey."
    ]
    assert citemem("show", fact.id).out.count("chat#1") == 1


def test_an_id_of_something_else_is_explained(citemem, memory, fact):
    assert "is a message" in citemem("forget", "chat#1").err
    assert "is a session" in citemem("expand", "chat").err
    memory.forget(fact.id)
    assert "citemem restore" in citemem("show", fact.id).err


def test_a_session_is_known_by_its_first_words_and_erased_by_its_short_name(citemem, memory):
    memory.log(SESSION, [{"role": "user", "content": "Add refunds to checkout."}])
    short = memory.messages(SESSION)[0].ref.partition("#")[0]

    assert "Add refunds to checkout." in citemem("sessions").out
    assert "citemem sessions" in citemem("list").err
    part = citemem("erase", "--session", "6b550a20", "--yes")
    assert part.status == 1 and f"Did you mean {SESSION}?" in part.err
    assert short != SESSION and citemem("erase", "--session", short, "--yes").status == 0
    assert memory.sessions() == []


def test_a_repository_is_found_by_name_before_it_holds_anything(citemem, shop):
    assert citemem("save", "Uses tabs.", "--project", "shop", "--json").json["project"] == shop


def test_a_mistyped_project_or_store_is_named(citemem, tmp_path):
    citemem("save", "Uses tabs.", "--project", ".")

    assert "no project 'shp'" in citemem("list", "--project", "shp").err
    assert citemem("list", "--project", "shop").err == ""
    assert "no store at" in citemem("list", "--home", tmp_path / "stor").err


@pytest.mark.parametrize(
    ("guess", "meant"), [("install", "codex|dsh install"), ("rm", "forget"), ("serach", "search")]
)
def test_a_guessed_command_leads_to_the_right_one(citemem, guess, meant):
    result = citemem(guess)
    assert result.status == 2 and meant in result.err


def test_doctor_does_not_repeat_one_cause_at_length(citemem, fact, folder):
    with (folder / "memory.jsonl").open("a") as file:
        file.write("Hates coriander\n" * 9)

    assert "The same in 6 more places" in citemem("doctor").out
    assert len(citemem("doctor", "--json").json["problems"]) == 9


def test_typing_hook_is_not_a_failure_of_a_hook(citemem):
    assert "Usage" in citemem("hook").err
    assert citemem("doctor").status == 0


def test_off_says_how_far_it_reaches_and_doctor_recalls_it(citemem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "every repository in it" in citemem("off").err
    monkeypatch.chdir("shop")
    assert "Memory is off here" in citemem("doctor").err
