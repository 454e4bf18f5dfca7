"""What another middleware blocks stays in the thread, and is not logged when the thread goes on."""

from contextlib import suppress

import pytest
from langchain.agents.middleware import PIIDetectionError, PIIMiddleware, before_agent, before_model
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from citemem import Memory
from citemem_langchain import MemoryMiddleware
from tests.langchain.test_threads import as_node
from tests.langchain.turns import chat, on_disk, said, thread

BLOCKED = "I am zelda@example.com."


@before_agent(can_jump_to=["end"])
def refusing(state, runtime):
    if "@" in state["messages"][-1].text:
        return {"messages": [AIMessage("I cannot help with that.")], "jump_to": "end"}
    return None


@before_model
def raising(state, runtime):
    if "@" in state["messages"][-1].text:
        raise PIIDetectionError("email", [])


@pytest.fixture(params=["alone", "as a node"])
def run(request, build, folder):
    """Each turn is as if in a new process."""
    saver = InMemorySaver()

    def turn(given, guard, *script, guard_first=False):
        with Memory(folder, single_user=True) as memory, suppress(PIIDetectionError):
            order = [guard, MemoryMiddleware(memory)]
            agent = build(*script, middleware=order if guard_first else order[::-1])
            if request.param == "alone":
                agent.checkpointer = saver
            (agent if request.param == "alone" else as_node(agent, saver)).invoke(given, thread())

    return turn


@pytest.mark.parametrize("guard_first", [False, True])
@pytest.mark.parametrize("guard", [raising, refusing], ids=["raising", "refusing"])
def test_blocked_input_is_never_logged(run, memory, folder, guard, guard_first):
    for text in [BLOCKED, "First.", BLOCKED, BLOCKED + "!", "Second.", "Third."]:
        run(chat(text), guard, guard_first=guard_first)
    assert said(memory) == ["First.", "ok", "Second.", "ok", "Third.", "ok"]
    assert b"zelda" not in on_disk(folder)


def test_a_blocked_reply_is_never_logged(run, memory):
    guard = PIIMiddleware("email", strategy="block", apply_to_output=True)
    run(chat("Who?"), guard, BLOCKED)
    run(chat("Thanks."), guard)
    assert said(memory) == ["Who?", "Thanks.", "ok"]


def test_a_turn_that_opens_with_several_messages_is_logged_whole(run, memory):
    run(chat("First."), refusing)
    run({"messages": ["I keep bees.", "And newts."]}, refusing)
    assert said(memory) == ["First.", "ok", "I keep bees.", "And newts.", "ok"]


def test_erasing_the_session_leaves_no_id_of_a_message(run, memory, folder):
    run({"messages": [HumanMessage("Hello.", id="heron-1")]}, refusing)
    memory.erase_session("t")
    assert b"heron" not in on_disk(folder)


def test_input_that_is_mended_under_its_id_is_logged(run, memory):
    for text in [BLOCKED, "I am Zelda."]:
        run({"messages": [HumanMessage(text, id="m1")]}, PIIMiddleware("email", strategy="block"))
    assert said(memory) == ["I am Zelda.", "ok"]


@pytest.mark.parametrize("keys", [thread(), {}], ids=["thread id", "no id"])
@pytest.mark.parametrize("guard_first", [False, True])
@pytest.mark.parametrize("guard", [raising, refusing], ids=["raising", "refusing"])
def test_blocked_input_stays_out_of_a_resent_history(build, memory, guard, guard_first, keys):
    order, history = [guard, MemoryMiddleware(memory)], []
    agent = build(middleware=order if guard_first else order[::-1])
    for text in ["First.", BLOCKED, "Second.", "Third."]:
        history.append(("user", text))
        with suppress(PIIDetectionError):
            reply = agent.invoke({"messages": history}, keys)["messages"][-1]
            history.append(("assistant", reply.text))
    assert said(memory) == ["First.", "ok", "Second.", "ok", "Third.", "ok"]
