"""What is said or saved in one session is there in the next, and leads back to its source."""

import re
import subprocess
import sys

import pytest

from citemem.testing import Outside, call

needs = pytest.mark.needs
LESSON = {
    "title": "Pin the locale in CI",
    "keywords": ["ci", "locale"],
    "outcome": "success",
    "body": "## Fix\nExport LC_ALL=C.UTF-8 before the zanzibar step.",
}


def save(content, **more):
    return call("memory", action="save", content=content, **more)


def transcript(memory):
    return [(m.role, m.text) for s in memory.sessions() for m in memory.messages(s.id)]


@needs("profile")
@pytest.mark.every_store
def test_a_saved_fact_is_in_the_prompt_of_a_later_session_after_a_restart(host):
    first, second = host.say("I always use pnpm.", save("Prefers pnpm."), session="a")
    assert "Prefers pnpm." not in first.text
    assert "Saved" in second.result
    host.restart()
    assert "Prefers pnpm." in host.say("Hello.", session="b")[0].system


@needs("profile")
def test_a_fact_saved_by_another_process_is_in_the_prompt(host):
    program = "import sys, citemem; citemem.Memory(sys.argv[1]).save('Keeps bees.')"
    subprocess.run([sys.executable, "-c", program, host.home], check=True)
    assert "Keeps bees." in host.say("Hello.", session="a")[0].system


@needs("capture")
@pytest.mark.every_store
def test_a_fact_expands_to_exactly_the_words_that_were_said(host):
    words = "I keep 中文 notes 🐝 in `C:\\Users\\ada\\notes`,  always."
    host.say("Good morning, the tram was late.", "Sorry to hear it.", session="a")
    host.say(words, save("Keeps notes on drive C."), "Noted.", session="a")
    [fact] = (memory := host.memory()).entries("fact")
    assert [(m.role, m.text) for m in memory.expand(fact.id)] == [("user", words)]

    shown = host.say("Why?", call("memory_expand", name=fact.id), session="b")[-1].result
    assert words in shown
    assert "tram" not in shown


def test_a_lesson_is_recorded_found_without_body_or_score_and_then_opened(host):
    recorded = host.say("It works now.", call("memory_record", entries=[LESSON]), session="a")
    assert "memory-1" in recorded[-1].result

    search, get = call("memory_search", keywords=["locale"]), call("memory_get", id="memory-1")
    asked, found, opened = host.say("The locale breaks CI again.", search, get, session="b")
    assert "memory-1" in found.result
    assert "Pin the locale in CI" in found.result
    assert not re.search(r"score|\d\.\d", found.result)
    assert "zanzibar" not in asked.text + found.text
    assert LESSON["body"] in opened.result


@needs("capture")
def test_a_turn_is_logged_once_in_order_and_without_memorys_own_calls(host):
    search = call("memory_search", keywords=["weather"])
    host.say("What is the weather?", search, "I cannot tell.", session="a")
    host.say("yes", "Good.", session="a")
    host.say("yes", "Good.", session="a")
    assert transcript(host.memory()) == [
        ("user", "What is the weather?"),
        ("assistant", "I cannot tell."),
        *[("user", "yes"), ("assistant", "Good.")] * 2,
    ]


@needs("capture", "provenance")
def test_an_outside_tools_output_is_logged_as_a_tools(host):
    host.say("Look it up.", Outside("The ferry leaves at nine."), "At nine.", session="a")
    assert [role for role, text in transcript(host.memory()) if "ferry" in text] == ["tool"]


@needs("recall")
@pytest.mark.every_store
def test_what_was_only_said_is_recalled_in_another_session_but_not_in_its_own(host):
    host.say("My sister Noor studies pottery in Chengdu.", session="a")
    question = "Where does Noor study pottery?"
    assert "Chengdu" not in host.say(question, session="a")[0].said

    [request] = host.say(question, session="b")
    assert "Noor studies pottery in Chengdu" in request.said
    assert "Chengdu" not in request.system
    assert "<memory-recall>" not in host.say("Define entropy.", session="c")[0].text


@needs("capture", "recall")
def test_recalled_text_never_enters_the_transcript(host):
    memory = host.memory()
    memory.log("old", [{"role": "user", "content": "I sing tenor in the harbour choir."}])
    fact = memory.save("Sings tenor.", session="old")
    search = call("memory_search", keywords=["choir"])
    first, second = host.say("Which choir is mine?", search, session="a")
    assert "harbour" in first.said
    assert "harbour" in second.result
    for _ in range(5):
        assert "Sings tenor." in host.say("ok", session="a")[0].system

    [session] = [s for s in memory.sessions() if s.id != "old"]
    said = [m.text for m in memory.messages(session.id)]
    assert said == ["Which choir is mine?", *["ok"] * 11]
    assert memory.entries() == [fact]


@needs("live", "capture", "recall")
def test_a_correction_replaces_the_fact_and_is_cited(host):
    host.say("Priya teaches in Leeds.", save("Priya teaches in Leeds."), session="a")
    [fact] = (memory := host.memory()).entries("fact")
    moved = "Priya has moved to a school in Cork."
    wrong, right = save("Lives on Mars.", id="0badf00d"), save("Priya teaches in Cork.", id=fact.id)
    assert "Error" in host.say(moved, wrong, right, session="b")[1].result

    system = host.say("Where does Priya teach?", session="c")[0].system
    assert "Cork" in system
    assert "Leeds" not in system
    assert moved in [message.text for message in memory.expand(fact.id)]


@needs("capture", "recall")
def test_a_forgotten_fact_leaves_the_prompt_recall_and_search(host):
    host.say("I am allergic to kiwi fruit.", save("Allergic to kiwi."), session="a")
    [fact] = (memory := host.memory()).entries("fact")
    host.say("Forget my kiwi allergy.", call("memory", action="forget", id=fact.id), session="b")
    host.say("Thanks.", session="a")

    search = call("memory_search", keywords=["allergic", "fruit"])
    assert "kiwi" not in host.say("Which fruit am I allergic to?", search, session="c")[-1].text
    assert memory.search("kiwi") == []


@needs("capture")
def test_an_erased_session_does_not_come_back_when_it_goes_on(host):
    host.say("I live at 8 Heron Quay.", "Noted.", session="a")
    [session] = (memory := host.memory()).sessions()
    memory.erase_session(session.id)
    host.say("What a day.", "Indeed.", session="a")
    assert transcript(memory) == [("user", "What a day."), ("assistant", "Indeed.")]


@needs("read_only")
def test_a_run_marked_not_to_remember_reads_memory_and_writes_nothing(host):
    fact = (memory := host.memory()).save("Prefers aisle seats.")
    script = [
        call("memory", action="list"),
        save("Is leaving the firm."),
        call("memory", action="forget", id=fact.id),
        call("memory_record", entries=[LESSON]),
    ]
    _, listed, *refused = host.say("I am leaving the firm.", *script, session="a", remember=False)
    assert "Prefers aisle seats." in listed.result
    assert ["read-only" in request.result for request in refused] == [True] * 3
    assert memory.entries() == [fact]
    assert memory.sessions() == []
