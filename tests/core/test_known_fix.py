"""What a model is given when a command fails, and when a session starts where another stopped."""

import pytest

from citemem import Host

ERROR = "Error: ENOSPC: System limit for number of file watchers reached, watch '/srv/shop/a.css'"
FIX = "Fixed it by raising fs.inotify.max_user_watches."


def log(memory, session, *turn):
    memory.log(session, [{"role": role, "content": text} for role, text in turn])


def after(memory, output, session="new"):
    return Host(memory).conversation(session).next_step(failed=output).recall


def test_a_lesson_that_quotes_the_error_is_given_with_its_body(memory):
    memory.record("Watchers run out", f"{ERROR}\n\n{FIX}", ["vite"])
    elsewhere = "Exit code 1\nstarting…\n" + ERROR.replace("/srv/shop/a.css", "/home/bo/b.js")

    assert FIX in after(memory, elsewhere)
    assert after(memory, elsewhere) == ""


def test_a_lesson_in_other_words_is_found_by_the_turn_that_it_cites(memory):
    log(memory, "old", ("user", "Start it."), ("tool", ERROR), ("assistant", FIX))
    memory.record("Commit early", "Small commits help.", ["git"], session="old")
    assert FIX in after(memory, ERROR, "one")

    memory.record("Give inotify room", "Set it to 524288.", ["ENOSPC"], session="old")
    assert "524288" in after(memory, ERROR, "two")


@pytest.mark.parametrize(
    "output",
    [
        "ModuleNotFoundError: No module named 'toml'",
        "Error: ENOSPC: no space left on device, write\n1 test failed",
        "Exit code 1",
    ],
)
def test_a_first_time_error_adds_nothing(memory, output):
    log(
        memory,
        "old",
        ("user", "Start it."),
        ("tool", f"{ERROR}\n1 test failed"),
        ("assistant", FIX),
    )
    memory.record("Install pyyaml", "ModuleNotFoundError: No module named 'yaml'", ["module"])

    assert after(memory, output) == ""


def test_another_projects_fix_and_the_sessions_own_are_not_given(memory):
    shop = memory.scoped(project="shop")
    log(shop, "old", ("user", "Start it."), ("tool", ERROR), ("assistant", FIX))

    assert after(memory.scoped(project="blog"), ERROR) == after(shop, ERROR, "old") == ""


def test_reading_a_file_that_holds_the_error_is_no_failure(memory):
    log(memory, "old", ("user", "Start it."), ("tool", ERROR), ("assistant", FIX))
    talk = Host(memory).conversation("new")

    talk.log([{"role": "tool", "name": "read_file", "content": f"# Notes\n{ERROR}"}])
    assert talk.next_step().recall == ""
    talk.log([{"role": "tool", "name": "bash", "content": f"# Notes\n{ERROR}"}])
    assert FIX in talk.next_step().recall


def test_the_last_sessions_lines_leave_out_and_disown_what_is_forgotten(memory):
    shop = memory.scoped(project="shop")
    log(shop, "old", ("user", "I see a therapist on Tuesdays."))
    fact = shop.save("Sees a therapist on Tuesdays.", session="old")
    log(shop, "old", ("user", "Port the cart."), ("assistant", "Coupons are left."))
    running = Host(shop).conversation("a")
    assert "therapist" in running.next_step(last_session=True).recall

    shop.forget(fact.id)

    assert "old#1" in running.next_step().update
    lines = Host(shop).conversation("b").next_step(last_session=True).recall
    assert ("therapist" in lines, "Coupons" in lines) == (False, True)


@pytest.mark.parametrize("later", ["Fixed the watchers again.", "OK."])
def test_a_bare_mention_does_not_hide_the_earlier_fix(memory, later):
    log(memory, "first", ("user", "Start it."), ("tool", ERROR), ("assistant", FIX))
    log(memory, "second", ("user", "Start it up."), ("tool", ERROR), ("assistant", later))
    assert FIX in after(memory, ERROR)
