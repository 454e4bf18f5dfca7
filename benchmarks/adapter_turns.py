"""What the LangChain, LlamaIndex and MCP adapters add to a turn, with a model that answers at once.

Run from the repository's root: python -m benchmarks.adapter_turns DATA

DATA holds conversations, as for the other benchmarks. Two agents, one with citemem and one without,
take the same turns alternately, in sessions of ten. The added time is the median of the paired
differences. Each turn asks about the stored history, so it is logged, searched and answered.
"""

import argparse
import asyncio
import shutil
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import mcp
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage, MockFunctionCallingLLM
from llama_index.core.memory import BaseMemory, ChatMemoryBuffer
from llama_index.core.memory import Memory as ShortTermMemory

import citemem_llamaindex
from benchmarks import conversations
from benchmarks.filler import Filler
from citemem import Host, Memory
from citemem_langchain import MemoryMiddleware
from citemem_mcp import create_server

Turn = Callable[[str, str], Awaitable[object]]
"""Runs one turn, given its session and the user's words."""
Clock = Callable[[], float]
SIZES = (1_000, 10_000)
WARM_UP = 10
ANSWER = "That was some time ago, as far as I can tell from what you have told me."


class InstantModel(FakeListChatModel):
    def bind_tools(self, tools: Any, **options: Any) -> "InstantModel":
        return self


def langchain(memory: Memory | None, *, awaited: bool) -> Turn:
    middleware = [MemoryMiddleware(memory)] if memory else []
    model = InstantModel(responses=[ANSWER])
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())

    async def turn(session: str, text: str) -> object:
        given = {"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": session}}
        return await agent.ainvoke(*given) if awaited else agent.invoke(*given)

    return turn


def llamaindex(memory: Memory | None, plain: Callable[[], BaseMemory]) -> Turn:
    """`plain` makes the memory of the agent without citemem."""
    model = MockFunctionCallingLLM(
        response_generator=lambda *_, **__: ChatMessage(role="assistant", content=ANSWER),
        is_chat_model=True,
    )
    agent = FunctionAgent(
        llm=model, tools=citemem_llamaindex.memory_tools(memory) if memory else []
    )
    sessions: dict[str, BaseMemory] = {}

    async def turn(session: str, text: str) -> object:
        if session not in sessions:
            sessions[session] = (
                citemem_llamaindex.CitedMemory(memory, session_id=session) if memory else plain()
            )
        return await agent.run(text, memory=sessions[session])

    return turn


AGENTS: dict[str, Callable[[Memory | None], Turn]] = {
    "LangChain, `invoke`": lambda memory: langchain(memory, awaited=False),
    "LangChain, `ainvoke`": lambda memory: langchain(memory, awaited=True),
    "LlamaIndex, in place of `Memory`": partial(llamaindex, plain=ShortTermMemory.from_defaults),
    "LlamaIndex, in place of the default buffer": partial(
        llamaindex, plain=ChatMemoryBuffer.from_defaults
    ),
}


async def timed(turns: list[Turn], questions: list[str], clock: Clock) -> list[list[float]]:
    """For each of `turns`, the milliseconds that each question took."""
    taken: list[list[float]] = [[] for _ in turns]
    for number, question in enumerate(questions):
        for turn, times in zip(turns, taken, strict=True):
            start = clock()
            await turn(f"asked-{number // 10}", question)
            times.append((clock() - start) * 1000)
    return [times[WARM_UP:] for times in taken]


def copies(stores: list[Path]) -> Iterator[Memory]:
    """Each measurement starts from the same messages."""
    for store in stores:
        copy = shutil.copytree(store, Path(tempfile.mkdtemp(dir=store.parent)) / "store")
        with Memory(copy, single_user=True) as memory:
            yield memory


async def added(stores: list[Path], questions: list[str], clock: Clock) -> None:
    columns = ["Median, ms", "Without citemem", *(f"Added, {size:,} messages" for size in SIZES)]
    print(row(*columns), row("---", *["---:"] * (len(columns) - 1)), sep="\n")
    for name, agent in AGENTS.items():
        bare, more = [], []
        for memory in copies(stores):
            without, within = await timed([agent(None), agent(memory)], questions, clock)
            bare += without
            more.append([b - a for a, b in zip(without, within, strict=True)])
        print(row(name, *map(median, [bare, *more])))
    calls = [await searches(memory, questions, clock) for memory in copies(stores)]
    print(row("MCP, a `memory_search` call in process", "", *map(median, calls)))


async def searches(memory: Memory, questions: list[str], clock: Clock) -> list[float]:
    async with mcp.Client(create_server(memory)) as client:

        async def search(session: str, text: str) -> None:
            reply = await client.call_tool("memory_search", {"keywords": text.split()})
            assert not reply.is_error, reply

        return (await timed([search], questions, clock))[0]


def logging(memory: Memory, texts: Iterator[str], clock: Clock) -> list[str]:
    """The middleware's logging alone, since LangGraph's own time grows with a thread."""
    talk, taken = Host(memory).conversation("long"), []
    messages: list[BaseMessage] = []
    for turn in range(1_010):
        asked, answer = HumanMessage(next(texts), id=f"u{turn}"), next(texts)
        start = clock()
        for message in (asked, AIMessage(answer, id=f"a{turn}")):
            messages.append(message)
            talk.sync(messages)
        taken.append((clock() - start) * 1000)
    assert len(memory.messages("long")) == len(messages)
    return [median(taken[around - 10 : around + 10]) for around in (10, 1_000)]


async def putting(memory: Memory, texts: Iterator[str], clock: Clock) -> list[str]:
    """What an agent calls to log a turn. The short-term history fills up on the way."""
    session, taken = citemem_llamaindex.CitedMemory(memory, session_id="long"), []
    for _ in range(1_010):
        turn = [ChatMessage(next(texts), role=role) for role in ("user", "assistant")]
        start = clock()
        for message in turn:
            await session.aput(message)
        taken.append((clock() - start) * 1000)
    assert len(memory.messages("long")) == 2 * len(taken)
    return [median(taken[around - 10 : around + 10]) for around in (10, 1_000)]


def median(times: list[float]) -> str:
    return f"{statistics.median(times):.1f}"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    filler = Filler(conversations.read(options.data))
    asked = [each["question"] for each in filler.questions()]
    questions = list(islice(cycle(asked), options.turns + WARM_UP))

    with tempfile.TemporaryDirectory() as scratch:
        stores = [Path(scratch, str(size)) for size in SIZES]
        for store, size in zip(stores, SIZES, strict=True):
            with Memory(store) as memory:
                for session in filler.sessions(size):
                    memory.log(session["id"], session["messages"])
                for text in islice(filler.texts("facts"), 20):
                    memory.save(text)
        asyncio.run(added(stores, questions, clock))

        print("", row("Logging a turn, median ms", "Turn 10", "Turn 1,000"), sep="\n")
        print(row("---", "---:", "---:"))
        for memory in copies(stores[-1:]):
            print(row("LangChain", *logging(memory, filler.texts("long"), clock)))
        for memory in copies(stores[-1:]):
            print(row("LlamaIndex", *asyncio.run(putting(memory, filler.texts("long"), clock))))


if __name__ == "__main__":
    main()
