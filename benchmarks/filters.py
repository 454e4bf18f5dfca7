"""The time of a filtered search, as a multiple of a plain one's.

    uv run python -m benchmarks.filters PATH/TO/LOCOMO [--postgres] [--size 10000]

Each query is run plain and with each filter, in a shuffled order. The ratio is that of the medians.
"""

import argparse
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.conversations import read
from benchmarks.filler import Filler
from citemem import Memory

QUERIES, ROUNDS = 50, 2
PERCENTS = (1, 7, 10, 20, 30, 50, 90)
Filters = dict[str, dict[str, Any]]


def labels(number: int) -> list[str]:
    """Each label is on its percentage of all numbers, scattered."""
    draw = zlib.crc32(str(number).encode()) % 100
    return [f"top{percent}" for percent in PERCENTS if draw < percent]


def metadata(number: int) -> dict[str, Any]:
    return {"number": number, "fifth": number % 5, **dict.fromkeys(labels(number), True)}


def by_metadata(size: int) -> Filters:
    filters: Filters = {"where, one passes": {"where": {"number": size // 2}}}
    filters["where, 100 values"] = {"where": {"number": list(range(0, size, size // 100))}}
    filters["two keys, 4%"] = {"where": {"top20": True, "fifth": 0}}
    filters["two keys, 10%"] = {"where": {"top50": True, "fifth": 0}}
    return filters | {f"where, {n}%": {"where": {f"top{n}": True}} for n in PERCENTS}


def with_messages(memory: Memory, filler: Filler, size: int) -> Filters:
    times: list[datetime] = []
    for session in filler.sessions(size):
        messages = [
            said | {"metadata": metadata(number), "role": ("user", "assistant")[number % 2]}
            for number, said in enumerate(session["messages"], len(times))
        ]
        times += [message.at for message in memory.log(session["id"], messages)]
    times.sort()
    filters = by_metadata(size) | {"roles, 50%": {"roles": ["user"]}}
    for percent in PERCENTS:
        filters[f"since, {percent}%"] = {"since": times[-size * percent // 100]}
    filters["until, 50%"] = {"until": times[size // 2]}
    filters["where and since, 4%"] = filters["where, 20%"] | filters["since, 20%"]
    filters["where and since, 9%"] = filters["where, 30%"] | filters["since, 30%"]
    filters["all three, 12%"] = (
        filters["roles, 50%"] | filters["where, 50%"] | filters["since, 50%"]
    )
    return filters


def with_facts(memory: Memory, filler: Filler, size: int) -> Filters:
    for number, text in enumerate(islice(filler.texts("facts"), size)):
        memory.save(f"{number} {text}"[:500], tags=labels(number), metadata=metadata(number))
    return by_metadata(size) | {f"tags, {n}%": {"tags": [f"top{n}"]} for n in PERCENTS}


def medians(memory: Memory, queries: Sequence[str], filters: Filters) -> dict[str, float]:
    seconds, chance = defaultdict(list), Random(0)
    for query in list(queries) * ROUNDS:
        for name, options in chance.sample(list(filters.items()), len(filters)):
            start = time.perf_counter()
            memory.search(query, **options)
            seconds[name].append(time.perf_counter() - start)
    return {name: median(each) for name, each in seconds.items()}


def table(memory: Memory, questions: Sequence[str], filters: Filters) -> Iterator[str]:
    filters = {"plain": {}, **filters}
    words = [max(question.rstrip("?").split(), key=len) for question in questions]
    columns = [medians(memory, queries, filters) for queries in (questions, words)]
    yield f"{'':<20}{'a question':>17}{'one word':>17}"
    for name in filters:
        cells = (f"{1000 * c[name]:7.2f} ms {c[name] / c['plain']:5.2f}x" for c in columns)
        yield f"{name:<20}{''.join(cells)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--postgres", action="store_true", help="start a server, and use that")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--embedder", help="as the setting of that name")
    given = parser.parse_args()
    filler = Filler(read(given.conversations))
    queries = [each["question"] for each in filler.questions()[:QUERIES]]
    with ExitStack() as stack:
        if given.postgres:
            from tests.postgres.cluster import Cluster

            home = stack.enter_context(Cluster(settings={"fsync": "off"})).url()
        else:
            home = stack.enter_context(TemporaryDirectory())
        store = stack.enter_context(Memory(home, embedder=given.embedder))
        for name, fill in (("messages", with_messages), ("facts", with_facts)):
            memory = store.scoped(user=name)
            filters = fill(memory, filler, given.size)
            print(
                f"\n{given.size:,} {name}", *table(memory, queries, filters), sep="\n", flush=True
            )


if __name__ == "__main__":
    main()
