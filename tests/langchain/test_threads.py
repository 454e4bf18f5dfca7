"""A thread that is edited, erased, shared or delegated from."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from citemem import Memory, ScopeError
from citemem.testing import Script, call
from citemem_langchain import MemoryMiddleware, memory_tools
from tests.contract.drivers.langchain import ScriptedModel
from tests.langchain.turns import chat, on_disk, said, save, thread


def as_node(agent, saver):
    graph = StateGraph(MessagesState).add_node("agent", agent).add_edge(START, "agent")
    return graph.compile(checkpointer=saver)


def test_another_user_cannot_go_on_with_the_thread_of_a_larger_graph(build, shared):
    saver = InMemorySaver()
    first, app = (as_node(build(middleware=[MemoryMiddleware(shared)]), saver) for _ in range(2))
    first.invoke(chat("I keep bees."), thread(user_id="ada"))
    with pytest.raises(ScopeError, match="another user"):
        app.invoke(chat("Hello."), thread(user_id="bob"))
    assert shared.users() == ["ada"]


def test_nor_if_the_first_run_was_cut_short_before_any_reply(build, shared):
    def fail(request):
        raise TimeoutError

    app = as_node(build(fail, middleware=[MemoryMiddleware(shared)]), InMemorySaver())
    with pytest.raises(TimeoutError):
        app.invoke(chat("I keep bees."), thread(user_id="ada"))
    with pytest.raises(ScopeError, match="another user"):
        app.invoke(chat("Hello."), thread(user_id="bob"))
    assert shared.users() == ["ada"]


def test_in_a_larger_graph_a_withheld_turn_stays_out_after_a_restart(build, memory, folder):
    saver = InMemorySaver()
    for text, remember in [("First.", True), ("I am ill.", False), ("Third.", True)]:
        with Memory(folder, single_user=True) as restarted:
            app = as_node(build(middleware=[MemoryMiddleware(restarted)]), saver)
            app.invoke(chat(text), thread(remember=remember))
    assert said(memory) == ["First.", "ok", "Third.", "ok"]


def test_a_message_edited_under_its_id_supersedes_the_old_one(build, memory, model):
    agent = build("Noted.", saved=True)
    agent.invoke({"messages": [HumanMessage("I am allergic to penicillin.", id="m1")]}, thread())
    edited = HumanMessage("I am allergic to ibuprofen.", id="m1")
    agent.update_state(thread(), {"messages": [edited]})
    agent.invoke(chat("Thanks."), thread())
    assert said(memory).count("Noted.") == 1
    agent.invoke(chat("What am I allergic to?"), thread("later"))
    assert "ibuprofen" in model.sent[-1].text and "penicillin" not in model.sent[-1].text


def test_a_history_with_no_thread_id_can_be_resent_after_an_erasure(build, memory, folder):
    build(save("Lives at Heron Quay."), "Noted.").invoke(chat("I live at Heron Quay."))
    memory.erase(memory.entries()[0].id)
    build("Bye.").invoke(chat("I live at Heron Quay.", "Noted.", "Goodbye."))
    assert said(memory)[-2:] == ["Goodbye.", "Bye."]
    assert b"heron" not in on_disk(folder)


def test_erasing_a_thread_erases_what_it_told_a_subagent(build, memory, folder):
    subagent = create_agent(ScriptedModel(script=Script()), middleware=[MemoryMiddleware(memory)])

    @tool
    def delegate() -> str:
        """Hands the task on."""
        return subagent.invoke(chat("Find shops near Heron Quay."))["messages"][-1].text

    build(call("delegate"), tools=[delegate]).invoke(chat("I live at Heron Quay."), thread())
    assert len(memory.sessions()) == 2
    memory.erase_session("t")
    assert b"heron" not in on_disk(folder)


def test_dates_are_in_the_runs_zone(build, memory, model):
    memory.log("old", [{"role": "user", "content": "My viva is tomorrow.", "at": 1768447800}])
    build().invoke(chat("When is my viva?"), thread(timezone="-08:00"))
    assert "2026-01-14" in model.sent[-1].text


def test_the_tools_may_be_listed_beside_the_middleware(build, memory, model, recwarn):
    build(save("Keeps bees."), tools=memory_tools(memory)).invoke(chat("I keep bees."), thread())
    assert [fact.text for fact in memory.entries()] == ["Keeps bees."]
    assert not [warning for warning in recwarn if "tool_prefix" in str(warning.message)]


def test_erasing_a_thread_erases_its_copy_in_a_fork(build, memory, folder):
    copied = build("Noted.").invoke(chat("I live at Heron Quay."), thread())["messages"]
    build("Bye.").invoke({"messages": [*copied, "Goodbye."]}, thread("fork"))
    memory.erase_session("t")
    assert said(memory) == ["Goodbye.", "Bye."]
    assert b"heron" not in on_disk(folder)


def test_another_stores_tools_work_beside_the_middleware_under_a_prefix(build, memory, tmp_path):
    with Memory(tmp_path / "team", single_user=True, tool_prefix="team_") as team:
        team.save("Deploys on Thursdays.")
        agent = build(call("team_memory", action="list"), tools=memory_tools(team))
        assert "Thursdays" in agent.invoke(chat("When do we deploy?"), thread())["messages"][2].text


@pytest.mark.parametrize("remember", [True, False])
def test_a_refused_users_message_is_not_sent_to_the_owners_model(build, folder, model, remember):
    saver = InMemorySaver()

    def say(name, text, **keys):
        with Memory(folder) as restarted:
            agent = build(middleware=[MemoryMiddleware(restarted)])
            agent.checkpointer = saver
            agent.invoke(chat(text), thread(user_id=name, **keys))

    say("ada", "I keep bees.", remember=remember)
    with pytest.raises(ScopeError):
        say("bob", "My code word is zebra.")
    say("ada", "What did I say?")
    assert "bees" in str(model.sent) and "zebra" not in str(model.sent)
