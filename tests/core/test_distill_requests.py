"""What a distilling model is sent, and what that costs."""

import json
import time

import pytest

from citemem import Estimate, Host, Memory
from citemem.text.measure import tokens
from tests.dsh.harness import until
from tests.talk import assistant, proposing, user

SOURCE = "\n".join(f'    raise ValueError("error: line {n} not found")' for n in range(80))


def step(tool, arguments, output):
    call = {"role": "assistant", "content": "", "tool_calls": [{"name": tool, "args": arguments}]}
    return [call, {"role": "tool", "name": tool, "content": output}]


def browsing(count):
    return [m for n in range(count) for m in step("Read", {"path": f"src/{n}.py"}, SOURCE)]


def sent(memory, *messages):
    memory.log("s", messages)
    memory.distill(model := proposing())
    return "\n".join(model.requests)


@pytest.mark.parametrize(
    "failure",
    [
        "error[E0463]: can't find crate for `quux`",
        "ModuleNotFoundError: No module named 'quux'",
        "npm ERR! missing script: quux",
        "--- FAIL: TestQuux (0.01s)",
        "src/app.c:12:5: undefined: quux",
        "bash: quux: command not found",
        '{"error": "quux is down"}',
        "错误：找不到 quux",
    ],
)
def test_a_busy_turn_is_sent_as_its_prose_its_failure_and_the_fix(memory, failure):
    noise = "\n".join(f"compiling unit {number}" for number in range(200))
    request = sent(
        memory,
        user("Make the build pass."),
        *browsing(5),
        *step("Bash", {"command": "cat src/app.py"}, SOURCE),
        *step("Edit", {"path": "README", "new": "unrelated"}, "Edited."),
        *step("Bash", {"command": "make all"}, f"{noise}\n{failure}\n{noise}"),
        *browsing(4),
        *[m for n in range(4) for m in step("Bash", {"command": f"sed -n 1,9p {n}.c"}, "code")],
        *step("Edit", {"path": "deps.txt", "new": "quux==2"}, "Edited."),
        *step("Bash", {"command": "make again"}, "Built."),
        assistant("A dependency was missing."),
    )
    kept = ["Make the build", "make all", failure, "quux==2", "make again", "Built.", "was missing"]
    assert [text for text in kept if text not in request] == []
    assert [text for text in ("ValueError", "src/3.py", "unrelated") if text in request] == []
    assert len(request.partition("New messages:")[2]) < 1200


def test_a_fix_is_sent_although_an_earlier_pass_took_its_failure(memory):
    sent(memory, user("Build it."), *browsing(5), *step("Bash", {"command": "make"}, "Exit code 2"))
    fix = step("Bash", {"command": "cat > deps.txt <<END quux==2 END"}, "")
    assert "quux==2" in sent(memory, *browsing(5), *fix)


def test_tool_traffic_does_not_hasten_a_background_pass(home):
    with Memory(home, single_user=True, distill_after_messages=3) as memory:
        host = Host(memory, model := proposing())
        host.flush()
        talk = host.conversation("s")
        talk.log([user("Build it."), *browsing(10)])
        time.sleep(0.2)
        assert model.requests == []
        talk.log([assistant("It builds."), user("Good.")])
        until(lambda: model.requests)


def test_a_quiet_turn_keeps_its_short_tool_output(memory):
    looked_up = step("get_address", {"order": 7}, "22 Mill Lane")
    assert "22 Mill Lane" in sent(memory, user("Where did it go?"), *looked_up)


def test_a_stretch_of_nothing_but_file_dumps_costs_no_call(memory):
    assert sent(memory, *browsing(20)) == "" and memory.undistilled() == []


def test_a_window_ends_between_turns_where_it_can(home):
    with Memory(home, distill_tokens=3000) as memory:
        for turn in range(12):
            replies = [assistant(f"Step {n} of task {turn}. " + "word " * 40) for n in range(5)]
            memory.log("s", [user(f"Do task {turn}."), *replies])
        passes = memory.distill(proposing())
    assert len(passes) > 2 and all(done.start % 6 == 1 for done in passes)


def test_an_answer_is_sent_with_the_question_that_an_earlier_pass_took(memory):
    sent(memory, user("Order a shirt."), assistant("Which size do you wear?"))
    request = sent(memory, user("XL"))
    assert "Which size do you wear?" in request and "Order a shirt" not in request


def test_a_long_message_of_mostly_spaces_is_sent_to_its_end(home):
    with Memory(home, distill_tokens=1500) as memory:
        assert "the very end" in sent(memory, user("Start" + " " * 9000 + "the very end"))


def test_dates_are_the_users(home):
    with Memory(home, timezone="-08:00") as memory:
        memory.log("s", [user("My viva is tomorrow", at="2026-01-15T03:30Z")])
        memory.save("Has a viva.", session="s")
        request = sent(memory)
    assert "2026-01-14 (Wednesday) user" in request and "2026-01-15" not in request


def test_neither_a_forgotten_nor_a_corrected_claim_is_sent(memory):
    memory.log("s", [user("I see a therapist on Tuesdays. My bike is at Ostkreuz.")])
    memory.forget(memory.save("Sees a therapist on Tuesdays.", session="s").id)
    memory.log("s", [user("I live at 8 Heron Quay.")])
    address = memory.save("Lives at 8 Heron Quay.", session="s")
    memory.log("s", [user("I live at 22 Mill Lane now.")])
    memory.update(address.id, text="Lives at 22 Mill Lane.", session="s")
    request = sent(memory)
    assert "Mill Lane now" in request and "Ostkreuz" in request
    assert "therapist" not in request and "Heron" not in request


def test_the_estimate_is_what_a_run_then_sends(home):
    with Memory(home, distill_tokens=2000) as memory:
        memory.save("Keeps bees.")
        memory.log("a", [user("word " * 3000), *browsing(9), assistant("Done.")])
        memory.log("b", [user(json.dumps(list(range(200))))])
        whole, one = memory.estimate_distill(), memory.estimate_distill("b")
        memory.distill(model := proposing())
        sent = round(sum(map(tokens, model.requests)))
        assert whole == Estimate(2, 21, len(model.requests), sent)
        assert (one.sessions, one.messages, one.passes) == (1, 1, 1)
        assert memory.estimate_distill() == Estimate(0, 0, 0, 0)
