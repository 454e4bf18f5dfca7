"""What each framework's adapter, and MCP, adds to a turn, with a model that answers at once.

Run from the repository's root: python -m benchmarks.adapter_turns DATA

DATA holds conversations, as for the other benchmarks. Two agents, one with citemem and one without,
take the same turns alternately: in sessions of ten, and in one that has had 1,000. The added time
is the median of the paired differences. Each turn asks about the stored history, so it is logged,
searched and answered.
"""

import argparse
import asyncio
import gc
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import mcp

from benchmarks import conversations
from benchmarks.filler import Filler
from benchmarks.framework_agents import AGENTS, ANSWER, Earlier, Turn
from citemem import Host, Memory
from citemem_mcp import create_server

Clock = Callable[[], float]
Asked = list[tuple[str, str]]
"""Sessions and questions. The first few only warm up."""
STORED, LONG_TURNS, WARM_UP = 10_000, 1_000, 3


async def timed(turns: list[Turn], asked: Asked, clock: Clock) -> list[list[float]]:
    """For each of `turns`, the milliseconds that each question took."""
    taken: list[list[float]] = [[] for _ in turns]
    for session, question in asked:
        for turn, times in zip(turns, taken, strict=True):
            # A full collection takes longer than a turn, and falls on either agent by chance.
            gc.collect(1)
            gc.freeze()
            start = clock()
            await turn(session, question)
            times.append((clock() - start) * 1000)
    gc.unfreeze()
    return [times[WARM_UP:] for times in taken]


@contextmanager
def copy_of(store: Path) -> Iterator[Memory]:
    """Each measurement starts from the same messages."""
    copy = shutil.copytree(store, Path(tempfile.mkdtemp(dir=store.parent)) / "store")
    with Memory(copy, single_user=True) as memory:
        yield memory


def long_session(memory: Memory, session: str, questions: list[str], system: Earlier) -> Earlier:
    """Goes through every turn, since each leaves a record of what it was shown."""
    talk, history = Host(memory).conversation(session), list(system)
    for question in islice(cycle(questions), LONG_TURNS):
        history.append({"role": "user", "content": question})
        talk.sync(history)
        talk.plan(history)
        history.append({"role": "assistant", "content": ANSWER})
    talk.sync(history)
    return history[len(system) :]


async def added(store: Path, names: list[str], questions: list[str], clock: Clock) -> None:
    columns = ["Without citemem", "Added", "Without, turn 1,000", "Added, turn 1,000"]
    print(row("Median, ms", *columns), row("---", *["---:"] * len(columns)), sep="\n")
    short = [(f"asked-{number // 10}", text) for number, text in enumerate(questions)]
    long_store = shutil.copytree(store, store.with_name("long"))
    with Memory(long_store, single_user=True) as memory:
        earlier = long_session(memory, "long", questions, [])
        long_session(memory, "with-system", questions, [{"role": "system", "content": ""}])
    for name in names:
        # That adapter's history opens with a system message.
        session = "with-system" if name == "OpenAI Agents" else "long"
        long = [(session, text) for text in questions[: WARM_UP + 15]]
        runs: list[tuple[Path, Earlier, Asked]] = [(store, [], short), (long_store, earlier, long)]
        if "default buffer" in name:  # It takes time by the square of a history's length.
            runs.pop()
        cells = []
        for source, opening, asked in runs:
            with copy_of(source) as memory:
                pair = [AGENTS[name](None, opening), AGENTS[name](memory, opening)]
                without, within = await timed(pair, asked, clock)
            cells += [without, [b - a for a, b in zip(without, within, strict=True)]]
        print(row(name, *map(median, cells), *[""] * (len(columns) - len(cells))), flush=True)
    with copy_of(store) as memory:
        call = median(await searches(memory, short, clock))
    print(row("MCP, a `memory_search` call in process", "", call, "", ""))


async def searches(memory: Memory, asked: Asked, clock: Clock) -> list[float]:
    async with mcp.Client(create_server(memory)) as client:

        async def search(session: str, text: str) -> None:
            reply = await client.call_tool("memory_search", {"keywords": text.split()})
            assert not reply.is_error, reply

        return (await timed([search], asked, clock))[0]


def median(times: list[float]) -> str:
    return f"{statistics.median(times):.1f}"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--only", default="", help="part of a row's name")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    filler = Filler(conversations.read(options.data))
    asked = [each["question"] for each in filler.questions()]
    questions = list(islice(cycle(asked), options.turns + WARM_UP))

    with tempfile.TemporaryDirectory() as scratch:
        with Memory(store := Path(scratch, "short")) as memory:
            for session in filler.sessions(STORED):
                memory.log(session["id"], session["messages"])
            for text in islice(filler.texts("facts"), 20):
                memory.save(text)
        names = [name for name in AGENTS if options.only in name]
        asyncio.run(added(store, names, questions, clock))


if __name__ == "__main__":
    main()
