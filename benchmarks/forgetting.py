"""What forgetting costs, and whether logging stays flat as sessions and forgotten claims grow.

    uv run python -m benchmarks.forgetting [HOME]

HOME is an empty folder or a PostgreSQL URL; by default a temporary folder. Times are medians.
"""

import random
import statistics
import sys
import time
from tempfile import TemporaryDirectory

from citemem import Memory

SIZES = [(2_000, 0), (2_000, 10), (2_000, 1_000), (20_000, 10)]
"""Messages, and forgotten facts."""
pick = random.Random(0)
WORDS = ["".join(pick.choices("bdfgklmnprstvz", k=3)) + "ara" for _ in range(5_000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def words(count):
    return " ".join(pick.choices(WORDS, WEIGHTS, k=count))


def turn():
    reply = " ".join(f"The {words(4)} is in the {words(3)}." for _ in range(4))
    return [{"role": "user", "content": f"I {words(8)}."}, {"role": "assistant", "content": reply}]


def fact(memory):
    claim = " ".join(pick.sample(WORDS, 3))
    memory.log("facts", [{"role": "user", "content": f"I keep {claim}."}])
    return memory.save(f"Keeps {claim}.", session="facts")


def milliseconds(act, inputs):
    times = []
    for each in inputs:
        start = time.perf_counter()
        act(each)
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times) * 1000:.2f}"


def row(memory, messages, forgotten):
    for number in range(messages // 20):
        memory.log(f"s{number}", [message for _ in range(10) for message in turn()])
    for _ in range(forgotten):
        memory.forget(fact(memory).id)
    facts, turns = [fact(memory) for _ in range(23)], [turn() for _ in range(200)]
    memory.search("keep")
    return [
        milliseconds(lambda each: memory.log("now", each), turns),
        milliseconds(lambda _: memory.save(f"Has {words(4)}.", session="now"), range(50)),
        milliseconds(lambda each: memory.update(each.id, text=f"Keeps {words(3)}."), facts[:10]),
        milliseconds(lambda each: memory.forget(each.id), facts[10:20]),
        milliseconds(lambda each: memory.erase(each.id), facts[20:]),
    ]


def main(home):
    print("| Messages | Forgotten facts | Log a turn, ms | Save | Correct | Forget | Erase |")
    print("| --- " * 7 + "|")
    for number, size in enumerate(SIZES):
        with Memory(home, user=f"user-{number}") as memory:
            cells = [*(f"{count:,}" for count in size), *row(memory, *size)]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else folder)
