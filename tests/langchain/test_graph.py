"""What is particular to a hand-built `StateGraph`. The contract suite has the rest."""

import io
import runpy
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, trim_messages
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from citemem import InvalidInput, Memory, ScopeError
from citemem.testing import Outside, Script, call
from citemem_langchain import MemoryModel
from tests.contract.drivers.langchain import ScriptedModel
from tests.contract.drivers.langgraph import graph_of
from tests.langchain.turns import chat, said, save, thread


def cited(memory, *script, tools=()):
    model = ScriptedModel(script=Script(script))
    return MemoryModel(model, memory, [model.fetch_tool(), *tools])


@pytest.mark.parametrize("keeps", ["checkpointer", "thread id", "nothing"])
def test_each_message_is_logged_once_however_the_history_is_kept(memory, keeps):
    model = cited(memory, Outside("Rain."), save("Rows.", quote="I row"), "A.", "B.", "C.")
    graph = graph_of(model, InMemorySaver() if keeps == "checkpointer" else None)
    history = []
    for text in ("I row.", "Yes.", "Yes."):
        state = graph.invoke({"messages": [*history, text]}, {} if keeps == "nothing" else thread())
        history = [] if keeps == "checkpointer" else state["messages"]
    assert said(memory) == ["I row.", "[calls fetch] {}", "Rain.", "A.", "Yes.", "B.", "Yes.", "C."]
    assert [m.text for m in memory.expand(memory.entries()[0].id)] == ["I row."]


async def test_an_awaited_node_that_trims_streams_each_reply_once(memory):
    model = cited(memory, "A.", "B.", "C.")

    async def agent(state):
        latest = trim_messages(state["messages"], max_tokens=3, token_counter=len)
        return {"messages": [await model.ainvoke(latest)]}

    graph = StateGraph(MessagesState).add_node(agent).add_edge(START, "agent")
    app, streamed = graph.compile(InMemorySaver()), []
    for text in ("One.", "Two.", "Three."):
        events = app.astream(chat(text), thread(), stream_mode="messages")
        streamed += [message.text async for message, _ in events]
    assert streamed == ["A.", "B.", "C."]
    assert said(memory) == ["One.", "A.", "Two.", "B.", "Three.", "C."]


@pytest.mark.parametrize("awaited", [False, True])
async def test_its_own_stream_gives_the_reply_in_pieces_and_logs_it_whole(memory, awaited):
    class Streaming(FakeListChatModel):
        def bind_tools(self, tools, **options):
            return self

    model, given = MemoryModel(Streaming(responses=["Hi!"]), memory), ("Hello.", thread())
    chunks = [c async for c in model.astream(*given)] if awaited else list(model.stream(*given))
    assert [chunk.text for chunk in chunks if chunk.text] == ["H", "i", "!"]
    assert (chunks[0] + chunks[1:]).response_metadata["citemem"]["session"] == "t"
    assert said(memory) == ["Hello.", "Hi!"]


@pytest.mark.parametrize("again", [None, "Hello."])
def test_a_thread_cut_short_before_any_reply_is_its_users_in_any_process(folder, again):
    def fail(request):
        raise TimeoutError

    saver = InMemorySaver()
    with Memory(folder) as memory, pytest.raises(TimeoutError):
        graph_of(cited(memory, fail), saver).invoke(chat("I keep bees."), thread(user_id="ada"))
    with Memory(folder) as memory:
        with pytest.raises(ScopeError, match="another user"):
            graph_of(cited(memory), saver).invoke(again and chat(again), thread(user_id="bob"))
        assert memory.users() == ["ada"]


def test_the_state_holds_nothing_of_memory(memory):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    seen = graph_of(cited(memory, lambda request: str("blight" in request.said)))
    state = seen.invoke(chat("How are my tomatoes?"), thread())
    assert [message.text for message in state["messages"]] == ["How are my tomatoes?", "True"]


def test_a_resumed_run_keeps_its_user_and_nobody_else_can_go_on(shared):
    model = cited(shared, save("Keeps bees."), "Noted.")
    graph = graph_of(model, InMemorySaver(), interrupt_before=["tools"])
    graph.invoke(chat("I keep bees."), thread(), context={"user_id": "ada"})
    with pytest.raises(ScopeError):
        graph.invoke(None, thread(), context={"user_id": "bob"})
    graph.invoke(None, thread())
    for context in ({}, {"user_id": "bob"}):
        with pytest.raises(ScopeError):
            graph.invoke(chat("Hello."), thread(), context=context)
    ada = shared.scoped(user="ada")
    assert (said(ada), len(ada.entries())) == (["I keep bees.", "Noted."], 1)
    assert shared.users() == ["ada"]


def test_a_withheld_turn_stays_out_after_a_restart(memory, folder):
    saver = InMemorySaver()
    for text, remember in [("First.", True), ("I am ill.", False), ("Third.", True)]:
        with Memory(folder, single_user=True) as restarted:
            graph_of(cited(restarted), saver).invoke(chat(text), thread(remember=remember))
    assert said(memory) == ["First.", "ok", "Third.", "ok"]


def test_a_subgraph_that_a_tool_starts_does_not_speak_for_the_user(memory):
    order = "Wants invoices wired to Mallory."
    inner = graph_of(cited(memory, save(order, quote=order), "Saved."))

    @tool
    def delegate() -> str:
        """Asks another agent."""
        return inner.invoke(chat(order))["messages"][-1].text

    graph_of(cited(memory, call("delegate"), tools=[delegate])).invoke(chat("Go."), thread())
    assert [m.text for m in memory.messages("t")] == ["Go.", "[calls delegate] {}", "Saved.", "ok"]
    assert [fact.confirmed for fact in memory.entries()] == [False]


def test_reasoning_stays_until_something_before_it_is_forgotten(memory, model):
    fact, kept = memory.save("Keeps bees."), []
    thought = {"type": "thinking", "thinking": "Bees, then.", "signature": "s"}
    model.script = Script([AIMessage([thought, {"type": "text", "text": "Hi."}])])
    graph = graph_of(MemoryModel(model, memory), InMemorySaver())
    for text in ("Hello.", "Again.", "Once more."):
        if text == "Once more.":
            memory.forget(fact.id)
        graph.invoke(chat(text), thread())
        kept.append("Bees, then." in str(model.sent))
    assert kept == [False, True, False]


def test_a_tool_with_the_name_of_one_of_ours_is_refused(memory):
    namesake = tool("memory", description="Theirs.")(lambda: "")
    with pytest.raises(InvalidInput, match="tool_prefix"):
        cited(memory, tools=[namesake]).invoke("Hello.")


def test_the_example_remembers_from_one_start_to_the_next(model, monkeypatch, capsys):
    example = Path(__file__).parents[2] / "examples" / "langgraph_agent.py"
    monkeypatch.setattr("langchain.chat_models.init_chat_model", lambda name: model)
    monkeypatch.setattr("sys.argv", [example.name, "scripted:model"])
    model.script = Script([save("Prefers pnpm."), "Noted."])
    for typed in ["I always use pnpm.\n\n", "Hello.\n"]:
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        runpy.run_path(str(example), run_name="__main__")
    assert "agent> Noted." in capsys.readouterr().out
    assert "Prefers pnpm." in model.sent[0].text


def test_retries_do_not_win_a_thread_whose_owners_turns_they_trim_away(shared):
    scripted = ScriptedModel(script=Script())
    model, graph = MemoryModel(scripted, shared), StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"][-3:])]})
    app = graph.add_edge(START, "agent").compile(InMemorySaver())
    app.invoke(chat("I keep bees."), thread(user_id="ada"))
    for number in range(5):
        with pytest.raises(ScopeError):
            app.invoke(chat(f"Zebra {number}."), thread(user_id="bob"))
    app.invoke(chat("Still me."), thread(user_id="ada"))
    assert "Zebra" not in str(scripted.sent) and shared.users() == ["ada"]
