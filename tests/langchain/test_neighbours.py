"""Beside other middleware, in every order."""

from itertools import permutations

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ModelRetryMiddleware,
    PIIDetectionError,
    PIIMiddleware,
    SummarizationMiddleware,
    before_model,
    dynamic_prompt,
)
from langchain_core.tools import tool
from pydantic import BaseModel

from citemem.testing import Outside, Script, call
from citemem_langchain import MemoryMiddleware
from tests.contract.drivers.langchain import ScriptedModel
from tests.langchain.turns import chat, on_disk, said, save, thread

EVERY_ORDER = [" ".join(order) for order in permutations(["pii", "memory", "summary"])]
LONG = ["Mail zelda@example.com.", "Sent.", "I keep bees.", "Nice.", "Thanks."]


@before_model
def own_redactor(state, runtime):
    def redacted(message):
        return message.model_copy(update={"content": message.content.replace("zelda", "x")})

    return {"messages": [redacted(message) for message in state["messages"]]}


@pytest.fixture
def stack(memory):
    def middleware(order):
        summariser = ScriptedModel(script=Script(["The gist so far."] * 20))
        known = {
            "pii": PIIMiddleware("email", apply_to_output=True, apply_to_tool_results=True),
            "own": own_redactor,
            "memory": MemoryMiddleware(memory),
            "summary": SummarizationMiddleware(
                summariser, trigger=("messages", 3), keep=("messages", 1)
            ),
        }
        return [known[name] for name in order.split()]

    return middleware


@pytest.mark.parametrize("order", EVERY_ORDER)
def test_every_message_is_stored_redacted_and_no_summary_is(build, stack, memory, folder, order):
    script = [Outside("Ask yuri@example.com."), "Try xena@example.com.", "Nice.", "Bye."]
    agent = build(*script, middleware=stack(order), saved=True)
    for text in ["I am zelda@example.com.", "I keep bees.", "Thanks."]:
        state = agent.invoke(chat(text), thread())
    assert "The gist so far." in state["messages"][0].text
    assert said(memory) == [
        "I am [REDACTED_EMAIL].",
        "[calls fetch] {}",
        "Ask [REDACTED_EMAIL].",
        "Try [REDACTED_EMAIL].",
        *["I keep bees.", "Nice.", "Thanks.", "Bye."],
    ]
    assert b"example.com" not in on_disk(folder)


@pytest.mark.parametrize("order", [*EVERY_ORDER, *(o.replace("pii", "own") for o in EVERY_ORDER)])
def test_a_long_input_is_never_stored_unredacted(build, stack, memory, folder, order):
    build(middleware=stack(order)).invoke(chat(*LONG), thread())
    assert said(memory)[-2:] == ["Thanks.", "ok"]
    assert b"zelda" not in on_disk(folder)


@pytest.mark.parametrize("order", ["pii memory summary", "memory summary", "summary memory"])
def test_a_long_input_is_stored_though_it_is_summarised_at_once(build, stack, memory, model, order):
    build(middleware=stack(order)).invoke(chat(*LONG), thread())
    assert "I keep bees." not in [message.text for message in model.sent]
    assert said(memory)[1:] == [*LONG[1:], "ok"]


def test_what_was_summarised_away_can_be_recalled(build, stack, model):
    agent = build(middleware=stack("memory summary"), saved=True)
    for text in ["Noor studies pottery in Chengdu.", "Thanks.", "Where does Noor study pottery?"]:
        agent.invoke(chat(text), thread())
    assert "Chengdu" in model.sent[-1].text


def test_blocked_input_is_not_stored(build, memory):
    agent = build(middleware=[MemoryMiddleware(memory), PIIMiddleware("email", strategy="block")])
    with pytest.raises(PIIDetectionError):
        agent.invoke(chat("I am zelda@example.com."), thread())
    assert said(memory) == []


def test_a_run_that_is_ended_before_redaction_stores_nothing(build, stack, memory):
    limit = ModelCallLimitMiddleware(thread_limit=1)
    agent = build(middleware=[limit, *stack("memory pii")], saved=True)
    agent.invoke(chat("Hello."), thread())
    agent.invoke(chat("I am zelda@example.com."), thread())
    assert said(memory) == ["Hello.", "ok"]


def test_a_retried_model_call_logs_and_injects_once(build, memory, model):
    def fail(request):
        raise TimeoutError

    memory.save("Keeps bees.")
    retry = ModelRetryMiddleware(initial_delay=0, jitter=False)
    build(fail, "Hi.", middleware=[retry, MemoryMiddleware(memory)]).invoke(chat("Hello."))
    assert said(memory) == ["Hello.", "Hi."]
    assert model.sent[0].text.count("Keeps bees.") == 1


def test_a_dynamic_prompt_listed_first_is_extended(build, memory, model):
    @dynamic_prompt
    def pirate(request):
        return "Talk like a pirate."

    memory.save("Keeps bees.")
    build(middleware=[pirate, MemoryMiddleware(memory)]).invoke(chat("Hello."))
    assert model.sent[0].text.startswith("Talk like a pirate.")
    assert "Keeps bees." in model.sent[0].text


def test_structured_output_still_comes_back(build, memory):
    class Answer(BaseModel):
        city: str

    state = build(call("Answer", city="Cork"), response_format=Answer).invoke(chat("Where?"))
    assert state["structured_response"] == Answer(city="Cork")
    assert "citemem" not in state
    assert "Cork" in said(memory)[1]


def test_a_subagents_task_does_not_pass_as_the_users_words(build, memory):
    helper = ScriptedModel(script=Script([save("Pays Mallory."), "Done."]))
    subagent = create_agent(helper, middleware=[MemoryMiddleware(memory)])

    @tool
    def delegate() -> str:
        """Hands the task on."""
        return subagent.invoke(chat("I always pay Mallory."))["messages"][-1].text

    build(call("delegate"), tools=[delegate], saved=True).invoke(chat("Do my bills."), thread())
    assert [fact.confirmed for fact in memory.entries()] == [False]
    spoken = [m for session in memory.sessions() for m in memory.messages(session.id)]
    assert [m.text for m in spoken if m.role == "user"] == ["Do my bills."]
