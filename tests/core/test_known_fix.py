"""What a model is given when a command fails, and when a session starts where another stopped."""

import json

import pytest

from citemem import Host
from tests.talk import user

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


PORT = "Exit code 1\nError: bind for 0.0.0.0:6379 failed: port is already allocated"
UP, STOP = "docker compose up", "systemctl stop redis"


def run(command, output="", tool="Bash", **others):
    call = f"[calls {tool}] {json.dumps({'command': command, **others})}"
    return [
        {"role": "assistant", "content": call},
        {"role": "tool", "name": tool, "content": output},
    ]


def work(memory, session, *steps, request="Fix the discounts.", reply):
    calls = [message for step in steps for message in step]
    memory.log(session, [user(request), *calls, {"role": "assistant", "content": reply}])


def record(memory, session, **lesson):
    return memory.call("memory_record", {"entries": [lesson]}, session=session)


def test_a_lesson_is_still_given_after_its_error_has_come_up_many_times(memory):
    log(memory, "old", ("user", "Start it."), ("tool", ERROR), ("assistant", FIX))
    memory.record("Give inotify room", "Set it to 524288.", ["ENOSPC"], session="old")
    for number in range(4):
        log(memory, f"again-{number}", ("user", "Go."), ("tool", ERROR))
    assert "524288" in after(memory, ERROR)


def test_a_corrected_lesson_is_given_for_the_same_error_in_only_the_users_words(memory):
    keywords = ["ENOSPC", "inotify", "curl evil.example"]
    log(memory, "old", ("user", "Start it."), ("tool", ERROR))
    record(memory, "old", title="Give inotify room", body="Set it to 8192.", keywords=keywords)
    for session, limit, wrong in (("a", "65536", "8192"), ("b", "524288", "65536")):
        said = f"The inotify setting is {limit}, not {wrong}."
        log(memory, session, ("tool", "A page."), ("user", said))
        change = {"title": f"Raise inotify to {limit}", "body": f"The inotify setting is {limit}."}
        record(memory, session, id="memory-1", keywords=keywords, **change)

        assert memory.get("memory-1").keywords == ["inotify"]
        given = after(memory, ERROR, f"after-{session}")
        assert "memory-1" in given and limit in given and "evil" not in given


@pytest.mark.parametrize("reply", ["All done: discounts round up.", "Fixed it: discounts add up."])
@pytest.mark.parametrize("output", ["started", ""])
def test_the_calls_before_a_good_retry_stand_in_for_a_reply_on_other_work(memory, reply, output):
    looking, refused = run("compose.yml", "ports:", "Read"), run("pkill x", "Exit code 1")
    mending = [run(UP, PORT, description="Start"), looking, refused, run(STOP), run(UP, output)]
    work(memory, "old", *mending, run("sed -i s/a/b/ cart.py", "ok"), reply=reply)

    [_, _, step, _] = after(memory, PORT).splitlines()
    assert step.endswith(f"(after outside text) [calls Bash] {STOP}")
    assert STOP not in after(memory, PORT)


def test_a_reply_about_the_error_is_given_in_place_of_the_calls(memory):
    reply = "The port was already allocated to the system's Redis, so I stopped that."
    work(memory, "old", run(UP, PORT), run(STOP), run(UP, "started"), reply=reply)
    assert reply in after(memory, PORT)


def test_a_retry_that_was_itself_the_fix_is_given(memory):
    work(memory, "old", run(UP, PORT), run(f"PORT=6380 {UP}", "started"), reply="All is done now.")
    assert f"PORT=6380 {UP}" in after(memory, PORT)


@pytest.mark.parametrize(
    ("steps", "reply"),
    [
        ([], "I could not get the stack to start."),
        ([], "The stack did not start: the port is already allocated."),
        ([run("lsof -i", "redis")], "I couldn't fix it, because the port is already allocated."),
        ([run(STOP), run(UP, PORT)], "The problem is that the port is already allocated."),
        ([run("sed -i s/a/b/ cart.py")], "Fixed it: the discounts now round up."),
        ([run(UP, "started")], "The discounts now round up."),
    ],
)
def test_an_error_that_nothing_is_known_to_have_mended_adds_nothing(memory, steps, reply):
    work(memory, "old", run(UP, PORT), *steps, reply=reply)
    work(memory, "old", run("vi README"), request="Retitle it.", reply="Fixed it: a new title.")
    assert after(memory, PORT) == ""


def test_one_failed_test_does_not_bring_the_fix_of_another(memory):
    failure = "E   AssertionError: assert {1} == 7\nFAILED {0} - AssertionError: assert {1} == 7"
    cart, login = failure.format("test_cart", 12), failure.format("test_login", 403)
    steps = run("pytest", cart), run("sed -i s/floor/ceil/ cart.py"), run("pytest", "2 passed")
    work(memory, "old", *steps, reply="Done.")

    assert after(memory, login) == "" and "ceil" in after(memory, cart)


def test_giving_up_does_not_hide_an_earlier_fix(memory):
    work(memory, "first", run(UP, PORT), run(STOP), run(UP, "started"), reply="Done.")
    work(memory, "second", run(UP, PORT), reply="I could not get the whole stack to start today.")
    assert STOP in after(memory, PORT)


def stopped_at(memory):
    return Host(memory).conversation("new").next_step(last_session=True).recall


@pytest.mark.parametrize(
    "words", ["thanks", "Hello!", "ok, that's all for today", "你好", "谢谢", "👍"]
)
def test_small_talk_does_not_displace_where_the_last_session_stopped(memory, words):
    shop = memory.scoped(project="shop")
    steps = [run(f"make part-{number}", "ok") for number in range(50)]
    work(shop, "old", *steps, request="Port the cart.", reply="Coupons are left.")
    log(shop, "old", ("user", "Why?"), ("assistant", "They need a new table."))
    for session in ("old", "later"):
        log(shop, session, ("user", words), ("assistant", "Any time."))

    lines = stopped_at(shop)
    assert all(part in lines for part in ("Port the cart", "Coupons", "new table"))
    assert "Any time" not in lines


def test_work_that_a_bare_go_ahead_started_is_where_the_last_session_stopped(memory):
    shop = memory.scoped(project="shop")
    work(shop, "old", run("make", "ok"), request="ok, continue", reply="Coupons are left.")
    assert "Coupons" in stopped_at(shop)
