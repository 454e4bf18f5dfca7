"""What the DSH plugin adds to a turn, in real DSH with a mock model that answers at once.

Run from the repository's root: python -m benchmarks.dsh_turn

Two DSH processes, one with the plugin and one without, take the same turns alternately. The
added time is the median of the paired differences. Each turn has a question that recall answers.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from pathlib import Path

from citemem import Memory
from citemem_dsh.plugin import Plugin
from tests.dsh.harness import QUIET_CONFIG, Dsh
from tests.dsh.mock_model import MockModel

WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprstv", "aiou", repeat=2)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def sentence(chance: random.Random) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=20)) + "."


def fill(memory: Memory, count: int) -> list[str]:
    """Stores messages in sessions of 50, and 20 facts. Returns the messages' text."""
    chance = random.Random(0)
    said = [sentence(chance) for _ in range(count)]
    for start in range(0, count, 50):
        spoken = zip(itertools.cycle(["user", "assistant"]), said[start : start + 50])
        memory.log(f"old-{start}", [{"role": role, "content": text} for role, text in spoken])
    for _ in range(20):
        memory.save(sentence(chance))
    return said


def whole_turns(folder: Path, messages: int, turns: int) -> list[str]:
    """Sessions are ten turns long, because DSH's own time grows with the history."""
    model = MockModel()
    bare = Dsh(folder / "bare", model, install=False)
    plugged = Dsh(folder / "plugged", model, config=QUIET_CONFIG)
    questions = random.Random(1).sample(fill(plugged.memory(), messages), turns + 10)
    times: dict[Dsh, list[float]] = {bare.start(): [], plugged.start(): []}
    recalled = 0
    try:
        for turn, question in enumerate(questions):
            for dsh, taken in times.items():
                # A person pauses, which also keeps one process's leftovers out of the other's turn.
                time.sleep(0.05)
                start = time.perf_counter()
                [request] = dsh.say(question, session=f"s{turn // 10}")
                taken.append((time.perf_counter() - start) * 1000)
                recalled += turn >= 10 and "<memory-recall>" in request.new_text
            model.reset()
    finally:
        for each in (bare, plugged, model):
            each.close()
    without, with_plugin = times[bare][10:], times[plugged][10:]
    added = [b - a for a, b in zip(without, with_plugin, strict=True)]
    return [
        f"| A turn without the plugin | {statistics.median(without):.1f} |",
        f"| A turn with it, {messages:,} messages stored | {statistics.median(with_plugin):.1f} |",
        f"| Added ({recalled} of {turns} turns had recall) | {statistics.median(added):.1f} |",
    ]


def logging(folder: Path, turns: int) -> list[str]:
    """The child's work for one session's events, which it does behind the turn."""
    plugin, chance, taken = Plugin(ask=print), random.Random(2), []
    plugin.start({"home": str(folder / "long"), **QUIET_CONFIG})
    session = {"id": "long", "cwd": str(folder), "subagent": False}
    for turn in range(turns):
        events = [
            {
                "type": f"{role}/message",
                "seq": turn,
                "time": time.time() * 1000,
                "data": {
                    "id": f"{role}-{turn}",
                    "source": {"kind": role},
                    "content": [{"type": "text", "text": sentence(chance)}],
                },
            }
            for role in ("user", "assistant")
        ]
        start = time.perf_counter()
        for event in events:
            plugin.log(session, [event])
        taken.append((time.perf_counter() - start) * 1000)
    plugin.close()
    return [
        f"| Logging a turn, turns {end - 99:,} to {end:,} of a session "
        f"| {statistics.median(taken[end - 100 : end]):.1f} |"
        for end in (100, turns // 2, turns)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=150)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = whole_turns(Path(scratch), options.messages, options.turns)
        rows += logging(Path(scratch), 1000)
    print("| DSH | Median, ms |", "| --- | ---: |", *rows, sep="\n")


if __name__ == "__main__":
    main()
