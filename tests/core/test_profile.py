"""What the profile favours, and the dates that it shows."""

import time
from datetime import timedelta

import pytest

from citemem import InvalidInput, Memory, clock
from tests.core.trust import profile, save
from tests.talk import note, proposing, texts, user

VIVA = "My viva is tomorrow"


def test_what_is_often_restated_comes_before_what_is_merely_new(home):
    with Memory(home, max_bytes=300) as memory:
        memory.save("Is called Ada.", tags=["pinned"])
        for session in "abc":
            memory.log(session, [user("I am vegan")])
            save(memory, "Is vegan.", session=session)
        for number in range(60):
            memory.save(f"Saw film {number}.")
        shown = profile(memory)
        assert shown.index("Ada") < shown.index("vegan") < shown.index("film 59")


@pytest.mark.parametrize("setting", [{"max_bytes": 110}, {"max_entries": 2}])
def test_a_save_that_pushes_something_out_says_so(home, setting):
    with Memory(home, **setting) as memory:
        memory.log("s", [user("Bees, tenor, rowing")])
        replies = [save(memory, text) for text in ("Keeps bees.", "Sings tenor.", "Rows a skiff.")]
        assert ["pushed out" in reply for reply in replies] == [False, False, True]
        assert "Keeps bees." in replies[-1] and "bees" not in profile(memory)


def test_restating_a_fact_grows_the_store_linearly(folder):
    sizes = []
    with Memory(folder) as memory:
        for number in range(40):
            memory.log("s", [user(f"I am vegan, as I said {number} times")])
            fact = memory.save("Is vegan.", session="s")
            sizes.append(sum(p.stat().st_size for p in folder.rglob("*.jsonl")))
    assert len(fact.citations) == 40 and sizes[39] < 2.1 * sizes[19]


@pytest.fixture
def machine_in_california(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("the machine's zone cannot be set here")
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def dates_shown(memory, at):
    memory.log("s", [user(VIVA, at=at)])
    fact = memory.save("Has a viva.", session="s")
    memory.distill(proposing(note(VIVA, VIVA)))
    memory.reindex()
    shown = [
        *profile(memory).splitlines(),
        *memory.prompt("When is my viva?").recall.splitlines(),
        *memory.call("memory_search", {"keywords": ["viva"]}).splitlines(),
        *memory.call("memory_expand", {"name": fact.id}).splitlines(),
    ]
    return {line.partition("2026-01-")[2][:2] for line in shown if "viva" in line}


@pytest.mark.parametrize("at", ["2026-01-15T03:30Z", 1768447800, "2026-01-15T04:30+01:00"])
def test_dates_are_in_the_zone_that_is_set(home, at):
    with Memory(home, timezone="America/Los_Angeles") as memory:
        assert dates_shown(memory, at) == {"14"}


def test_with_no_zone_set_the_messages_own_offset_counts(memory):
    assert dates_shown(memory, "2026-01-14T19:30-08:00") == {"14"}


@pytest.mark.parametrize("at", ["2026-01-15T03:30Z", 1768447800])
def test_with_no_offset_either_the_machines_zone_counts(memory, machine_in_california, at):
    assert dates_shown(memory, at) == {"14"}


def test_a_zone_that_does_not_exist_is_refused(folder):
    with pytest.raises(InvalidInput, match="timezone"):
        Memory(folder, timezone="Mars/Olympus")


def test_a_fact_keeps_the_date_it_was_said_through_an_edit_of_its_tags(memory):
    memory.log("s", [user("I am on crutches this week", at="2024-05-06T12:00+02:00")])
    memory.update(memory.save("Is on crutches this week.", session="s").id, tags=["health"])
    assert "Is on crutches this week. (2024-05-06)" in profile(memory)


@pytest.mark.parametrize("edit", [{"description": "Lives in Cork"}, {"text": "Cork, in fact."}])
def test_a_persons_edit_outlasts_a_pass_over_an_older_message(memory, edit):
    memory.log("a", [user("I live in Leeds", at="2022-01-01")])
    memory.distill(proposing(note("Lives in Leeds", "I live in Leeds", name="home")))
    edited = memory.update("home", **edit)
    memory.log("b", [user("I live in York", at="2023-01-01")])
    memory.distill(proposing(note("Lives in York", "live in York", action="contradict", id="home")))
    assert memory.get("home") == edited


def test_a_fact_saved_while_the_clock_was_ahead_can_be_corrected(memory):
    memory.log("a", [user("I live in Leeds", at=clock.now() + timedelta(365))])
    fact = memory.save("Lives in Leeds.", session="a")
    memory.log("b", [user("I live in Cork")])
    change = note("Lives in Cork.", "I live in Cork", action="contradict", id=fact.id)
    memory.distill(proposing(change), "b")
    assert texts(memory.entries()) == ["Lives in Cork."]
