"""`CitedMemory` as an object: its arguments, its short-term history, and its life."""

import asyncio
import gc
import queue
import subprocess
import sys
import threading
import uuid

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.memory import Memory as ShortTermMemory
from sqlalchemy.ext.asyncio import create_async_engine

from citemem import InvalidInput, Memory, ScopeError
from citemem_llamaindex import CitedMemory, MemoryRetriever, memory_tools
from tests.llamaindex.scripted import Model, agent, save, transcript

NOTHING = '{"entries": []}'


def exchange(text):
    return [ChatMessage(text), ChatMessage("Noted.", role="assistant")]


def listening(heard):
    return lambda prompt: heard.append(prompt) or NOTHING


@pytest.mark.parametrize("make", [CitedMemory, CitedMemory.from_defaults])
def test_it_takes_a_scope_and_the_options_of_llamaindexs_memory(memory, make):
    session = uuid.uuid4()
    options = {"token_limit": 900, "tokenizer_fn": str.split, "chat_history": exchange("Earlier.")}
    cited = make(memory, session_id=session, user_id=7, project="shop", **options)
    cited.put(ChatMessage("Now."))
    assert isinstance(cited, ShortTermMemory)
    assert (cited.session_id, cited.token_limit) == (str(session), 900)
    said = memory.scoped(user="7", project="shop").messages(str(session))
    assert [m.text for m in said] == [m.content for m in cited.get_all()]
    assert [m.text for m in said] == ["Earlier.", "Noted.", "Now."]


def test_what_leaves_in_doubt_whose_memory_it_is_is_refused(memory):
    with pytest.raises(ValueError, match="userid"):
        CitedMemory(memory, userid="ada")
    with pytest.raises(ScopeError, match="ada"):
        CitedMemory(memory.scoped(user="ada"), user_id="bob")
    with pytest.raises(ScopeError):
        CitedMemory(memory, user_id="")
    with pytest.raises(InvalidInput, match=r"citemem\.Memory"):
        CitedMemory(ShortTermMemory.from_defaults())
    with pytest.raises(InvalidInput, match="distill_with"):
        CitedMemory(memory, distill_with="gpt")


def test_a_loop_that_puts_one_message_at_a_time_logs_only_its_own_tools(memory):
    calls = [ToolCallBlock(tool_call_id=name, tool_name=name) for name in ("memory", "fetch")]
    cited = CitedMemory(memory, session_id="a")
    cited.put(ChatMessage(role="assistant", blocks=calls))
    for id, text in [("fetch", "Rain."), ("memory", "No facts found.")]:
        cited.put(ChatMessage(text, role="tool", additional_kwargs={"tool_call_id": id}))
    assert transcript(memory) == [("assistant", "[calls fetch] {}"), ("tool", "Rain.")]


async def test_the_window_moves_as_llamaindexs_own_does(memory):
    engine = create_async_engine("sqlite+aiosqlite://")
    theirs = ShortTermMemory.from_defaults(token_limit=80, token_flush_size=8, async_engine=engine)
    ours = CitedMemory(memory, token_limit=80)
    for n in range(30):
        for each in (ours, theirs):
            await each.aput_messages(exchange(f"Bus {n} was late again today."))
        assert (await ours.aget())[1:] == await theirs.aget()
    assert await ours.aget_all() == await theirs.aget_all()
    assert len(await ours.aget()) < 20
    await engine.dispose()


async def test_what_left_the_window_is_recalled_and_what_is_in_it_is_not(memory, kind):
    cited = CitedMemory(memory, token_limit=150)
    running = agent(kind)
    await running.run("Noor studies pottery in Chengdu.", memory=cited)
    for n in range(12):
        await running.run(f"Bus {n} was late again today, as it often is.", memory=cited)
    await running.run("Noor studies pottery at night.", memory=cited)
    await running.run("Where does Noor study pottery?", memory=cited)
    request = running.llm.script.requests[-1]
    assert "Chengdu" in request.said
    assert request.text.count("Chengdu") == request.text.count("at night") == 1


async def test_a_database_keeps_the_window_between_requests(memory, tmp_path):
    engine = create_async_engine(f"sqlite+aiosqlite:///{tmp_path / 'window.db'}")
    running = agent(FunctionAgent)
    for text in ("First.", "Second."):
        await running.run(text, memory=CitedMemory(memory, session_id="a", async_engine=engine))
    assert [message.content for message in running.llm.sent[-1][1:]] == ["First.", "ok", "Second."]
    assert len(transcript(memory)) == 4
    await engine.dispose()


async def test_users_with_one_session_id_do_not_share_a_window_in_a_database(memory, tmp_path):
    engine = create_async_engine(f"sqlite+aiosqlite:///{tmp_path / 'window.db'}")
    running = agent(FunctionAgent)
    for user in ("ada", "bob"):
        cited = CitedMemory(memory, session_id="a", user_id=user, async_engine=engine)
        await running.run(f"I am {user}.", memory=cited)
    await engine.dispose()
    assert "I am ada." not in running.llm.script.requests[-1].text


def test_an_llm_distils_what_was_said(memory):
    model = Model(NOTHING)
    cited = CitedMemory(memory, distill_with=model)
    cited.put_messages(exchange("I am moving to Tartu in June."))
    cited.flush()
    assert ["moving to Tartu" in request.text for request in model.script.requests] == [True]
    assert len(memory.passes()) == 1


async def test_many_instances_share_one_thread_and_their_work_outlives_them(folder):
    def threads():
        return {t for t in threading.enumerate() if not t.name.startswith("asyncio")}

    def model(user):
        return lambda prompt: release.wait(20) and (heard.put((user, prompt)) or NOTHING)

    before, heard, release = threads(), queue.Queue(), threading.Event()
    users = {f"user-{n}" for n in range(20)}
    with Memory(folder, distill_after_messages=2) as memory:
        for user in users:
            cited = CitedMemory(memory, user_id=user, session_id="a", distill_with=model(user))
            await cited.aput_messages(exchange(f"I am {user}, and I keep bees."))
        [worker] = threads() - before
        del cited
        gc.collect()
        release.set()
        worker.join(30)
        assert not worker.is_alive()
    assert sorted(user for user, _ in heard.queue) == sorted(users)
    assert all(f"I am {user}," in prompt for user, prompt in heard.queue)


def test_a_session_that_is_not_remembered_starts_no_distillation(memory):
    memory.log("old", [{"role": "user", "content": "I am moving to Tartu in June."}])
    CitedMemory(memory, remember=False, distill_with=listening(heard := [])).flush()
    assert heard == memory.passes() == []


def test_messages_that_a_dropped_instance_could_not_store_are_stored_later(memory, folder):
    memory.save("Keeps bees.")
    aside = folder.rename(folder.with_name("aside"))
    folder.write_text("A file is in the way.")
    CitedMemory(memory, session_id="a").put(ChatMessage("Missed."))
    gc.collect()
    folder.unlink()
    aside.rename(folder)
    CitedMemory(memory, session_id="b").put(ChatMessage("Hello."))
    assert transcript(memory) == [("user", "Missed.")]


async def test_the_store_is_never_used_on_the_event_loop(memory, kind, monkeypatch):
    store, threads = memory._store.backend, []
    for name in ("read", "write"):
        real = getattr(store, name)
        monkeypatch.setattr(
            store, name, lambda *a, real=real: threads.append(threading.get_ident()) or real(*a)
        )
    cited = CitedMemory(memory, chat_history=exchange("Hi."), distill_with=listening([]))
    await agent(kind, save("Sings."), tools=memory_tools(memory)).run("I sing.", memory=cited)
    await MemoryRetriever(memory).aretrieve("sing")
    await cited.aflush()
    assert threads
    assert threading.get_ident() not in threads


async def test_one_agent_serves_many_users_at_once(folder):
    def reply(request):
        return "ok" if request.result else save(f"Is {request.said}.")

    users = [f"user-{n}" for n in range(8)]
    with Memory(folder) as memory:
        running = agent(FunctionAgent, *[reply] * 16, tools=memory_tools(memory))
        await asyncio.gather(
            *(running.run(u, memory=CitedMemory(memory, user_id=u)) for u in users)
        )
        for user in users:
            [fact] = (own := memory.scoped(user=user)).entries()
            assert (fact.text, own.expand(fact.id)[0].text) == (f"Is {user}.", user)


def test_without_the_extra_the_import_says_how_to_get_it():
    program = "import sys; sys.modules['llama_index'] = None; import citemem_llamaindex"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[llamaindex]"' in done.stderr


def test_the_core_reads_llamaindexs_messages_as_they_are(memory):
    calls = [ToolCallBlock(tool_call_id=name, tool_name=name) for name in ("memory", "fetch")]
    results = [
        ChatMessage(text, role="tool", additional_kwargs={"tool_call_id": id})
        for id, text in [("fetch", "Rain."), ("memory", "No facts found.")]
    ]
    memory.log("a", [ChatMessage(role="assistant", blocks=calls), *results])
    assert transcript(memory) == [("assistant", "[calls fetch] {}"), ("tool", "Rain.")]


async def test_the_stamp_of_a_withheld_turn_never_reaches_the_model(memory):
    cited, running = CitedMemory(memory, remember=False), agent(FunctionAgent)
    for text in ("One.", "Two."):
        await running.run(text, memory=cited)
    assert all("citemem" in message.additional_kwargs for message in cited.get_all())
    assert not any(message.additional_kwargs for message in running.llm.sent[-1])
