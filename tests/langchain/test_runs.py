"""Scope, interrupts, streaming and the event loop."""

import asyncio
import json
import threading
from dataclasses import dataclass
from uuid import UUID

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from citemem import InvalidInput, Memory, ScopeError
from citemem.testing import call
from citemem_langchain import CitedMemory, MemoryMiddleware, MemoryRetriever
from tests.langchain.turns import chat, said, save, thread

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


@dataclass
class Context:
    user_id: object
    project: str | None = None


@pytest.mark.parametrize(
    ("given", "user"),
    [
        ({"context": Context("ada")}, "ada"),
        ({"context": {"user_id": "ada"}}, "ada"),
        ({"config": thread(user_id="ada")}, "ada"),
        ({"context": Context(7), "config": thread(7, user_id="7")}, "7"),
        ({"context": Context(UUID(int=1))}, str(UUID(int=1))),
    ],
)
def test_the_user_comes_from_the_context_or_the_config(build, shared, given, user):
    build(save("Keeps bees."), middleware=[MemoryMiddleware(shared)]).invoke(chat("Bees!"), **given)
    assert shared.users() == [user]
    assert [fact.text for fact in shared.scoped(user=user).entries()] == ["Keeps bees."]


@pytest.mark.parametrize(
    "given",
    [
        {"config": thread(userid="ada")},
        {"context": Context("")},
        {"context": Context("ada"), "config": thread(user_id="bob")},
        {"input": {**chat("Hello."), "citemem": {"user": "ada"}}},
    ],
)
def test_a_doubt_about_the_user_is_refused_before_the_model_runs(build, shared, model, given):
    with pytest.raises(ScopeError):
        build(middleware=[MemoryMiddleware(shared)]).invoke(**{"input": chat("Hello."), **given})
    assert (model.sent, shared.users(), shared.sessions()) == (None, [], [])


def test_a_run_must_agree_with_the_memorys_own_user(build, shared):
    agent = build(middleware=[MemoryMiddleware(shared.scoped(user="ada"))], saved=True)
    agent.invoke(chat("Hello."), thread())
    agent.invoke(chat("Again."), thread(user_id="ada"))
    with pytest.raises(ScopeError, match="bob"):
        agent.invoke(chat("Hello."), thread("other", user_id="bob"))


@pytest.mark.parametrize("user", ["bob", None])
def test_a_thread_cannot_pass_to_another_user(build, memory, user):
    agent = build(saved=True)
    agent.invoke(chat("I keep bees."), thread(user_id="ada"))
    with pytest.raises(ScopeError, match="another user"):
        agent.invoke(chat("Hello."), thread(user_id=user))
    assert (memory.users(), memory.sessions()) == (["ada"], [])


def test_remember_must_be_a_bool_and_false_wins(build, memory):
    with pytest.raises(InvalidInput, match="remember"):
        build().invoke(chat("I am ill."), thread(remember="false"))
    build().invoke(chat("I am ill."), thread(remember=False), context={"remember": True})
    assert said(memory) == []


@pytest.fixture
def interrupted(build, shared):
    def run(**scope):
        review = HumanInTheLoopMiddleware({"memory": True})
        middleware = [MemoryMiddleware(shared), review]
        agent = build(save("Keeps bees.", scope="project"), middleware=middleware, saved=True)
        context = {"user_id": "ada", "project": "hive", **scope}
        assert "__interrupt__" in agent.invoke(chat("I keep bees."), thread(), context=context)
        return agent, shared.scoped(user="ada", project="hive")

    return run


def test_a_resumed_run_keeps_its_user_and_project(interrupted, shared):
    agent, ada = interrupted()
    agent.invoke(APPROVE, thread())
    [fact] = ada.entries()
    assert (fact.project, shared.entries()) == ("hive", [])
    assert [message.text for message in ada.expand(fact.id)] == ["I keep bees."]
    assert said(ada) == ["I keep bees.", "ok"]


def test_a_resumed_run_stays_unremembered(interrupted):
    agent, ada = interrupted(remember=False)
    agent.invoke(APPROVE, thread())
    assert (ada.entries(), ada.sessions()) == ([], [])


def test_a_run_cannot_be_resumed_as_another_user(interrupted, shared):
    agent, ada = interrupted()
    with pytest.raises(ScopeError):
        agent.invoke(APPROVE, thread(user_id="bob"))
    assert (ada.entries(), shared.users()) == ([], ["ada"])


def test_an_agent_inside_a_larger_graph_logs_each_turn_once(build, memory):
    graph = StateGraph(MessagesState).add_node("agent", build()).add_edge(START, "agent")
    app = graph.compile(checkpointer=InMemorySaver())
    for text in ["Hello.", "yes", "yes"]:
        app.invoke(chat(text), thread())
    assert [(m.role, m.text) for m in memory.messages("t")][::2] == [
        ("user", text) for text in ["Hello.", "yes", "yes"]
    ]


def test_parallel_calls_all_save(build, memory):
    build([save(f"Owns hive {n}.") for n in range(6)]).invoke(chat("I own six hives."))
    assert [len(fact.citations) for fact in memory.entries()] == [1] * 6


@pytest.mark.parametrize("mode", ["messages", "updates", "values"])
async def test_a_stream_is_logged_and_holds_nothing_injected(build, memory, model, mode):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    agent = build("Sick.", "Still sick.", saved=True)
    parts = list(agent.stream(chat("How are my tomatoes?"), thread(), stream_mode=mode))
    parts += [p async for p in agent.astream(chat("And the tomatoes?"), thread(), stream_mode=mode)]
    assert "blight" in model.sent[1].text
    assert "Still sick." in repr(parts)
    assert "blight" not in repr(parts) + repr(agent.get_state(thread()).values)
    assert said(memory)[1:] == ["How are my tomatoes?", "Sick.", "And the tomatoes?", "Still sick."]


async def test_the_distillers_tokens_never_reach_the_agents_stream(build, memory):
    entry = {"action": "add", "name": "zzbees", "type": "user", "summary": "Keeps bees."}
    reply = json.dumps({"entries": [{**entry, "quote": "I keep bees at home"}]})
    middleware = MemoryMiddleware(memory, distill_with=GenericFakeChatModel(messages=iter([reply])))

    @tool
    def wait() -> str:
        """Lets distillation run in mid-stream."""
        middleware.flush()
        return "Waited."

    agent = build(call("wait"), middleware=[middleware], tools=[wait])
    events = [event async for event in agent.astream_events(chat("I keep bees at home."))]
    middleware.close()
    assert memory.get("zzbees").description == "Keeps bees."
    output = [e for e in events if e["event"] in ("on_chat_model_stream", "on_chat_model_end")]
    assert output
    assert "zzbees" not in repr([event["data"].get("chunk") for event in output])
    assert "GenericFakeChatModel" not in {event["name"] for event in events}


def test_a_turn_does_not_wait_for_the_distiller(build, folder):
    entered, release = threading.Event(), threading.Event()

    def slow(prompt):
        entered.set()
        release.wait(60)
        return '{"entries": []}'

    with Memory(folder, single_user=True, distill_after_messages=1) as memory:
        middleware = MemoryMiddleware(memory, distill_with=slow)
        agent = build(middleware=[middleware])
        agent.invoke(chat("I keep bees."), thread())
        assert entered.wait(30)
        agent.invoke(chat("They swarm in May."), thread())
        assert (len(said(memory)), memory.passes()) == (4, [])
        release.set()
        middleware.flush()
        assert memory.passes()


async def test_the_store_is_never_used_on_the_event_loop(build, memory, monkeypatch):
    threads, store = [], memory._store.backend

    def watched(real):
        return lambda *given: threads.append(threading.current_thread()) or real(*given)

    for name in ("read", "write"):
        monkeypatch.setattr(store, name, watched(getattr(store, name)))
    await build(save("Keeps bees.")).ainvoke(chat("Hi.", "Hello.", "I keep bees."))
    assert await MemoryRetriever(memory).ainvoke("bees")
    classic = CitedMemory(memory)
    await classic.asave_context({"input": "Hi."}, {"output": "Hello."})
    await classic.aload_memory_variables({"input": "Bees?"})
    assert threads
    assert threading.current_thread() not in threads


async def test_the_loop_keeps_going_while_a_write_waits_for_the_lock(build, memory, folder):
    held, release = threading.Event(), threading.Event()
    with Memory(folder) as other:
        hold = asyncio.create_task(
            asyncio.to_thread(other._store.write, lambda *_: held.set() or release.wait(20))
        )
        await asyncio.to_thread(held.wait, 20)
        run = asyncio.create_task(build(save("Keeps bees.")).ainvoke(chat("I keep bees.")))
        for _ in range(30):
            await asyncio.sleep(0.01)
        assert not hold.done()
        assert not run.done()
        release.set()
        await asyncio.gather(hold, run)
    assert [fact.text for fact in memory.entries()] == ["Keeps bees."]


def test_the_profile_can_go_with_the_first_user_message(build, memory, model):
    memory.save("Sings tenor.")
    agent = build(middleware=[MemoryMiddleware(memory, placement="message")], saved=True)
    for text in ["Explain tides.", "Name a cheese."]:
        agent.invoke(chat(text), thread())
    first, second = model.script.requests
    assert first.system == memory.prompt().guidance
    assert "Sings tenor." in first.said
    assert second.text.startswith(first.text)
    assert second.said == "Name a cheese."


def test_the_callers_system_prompt_comes_first_and_stays_one_message(build, memory, model):
    memory.save("Keeps bees.")
    cached = {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}
    build(system_prompt=SystemMessage([cached])).invoke(chat("Hello."))
    assert model.sent[0].content[0] == cached
    assert "Keeps bees." in model.sent[0].content[1]["text"]

    build().invoke({"messages": [("system", "Be kind."), ("user", "Hello.")]})
    assert [message.type for message in model.sent] == ["system", "human"]
    assert model.sent[0].text.startswith("Be kind.\n\n")
    assert "Keeps bees." in model.sent[0].text
