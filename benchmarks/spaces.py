"""What a shared space costs a search, in time and in ranking.

    uv run python -m benchmarks.spaces PATH/TO/LOCOMO [--postgres | --cpu] [--size 10000]

Time: each query is run without the space and with it, in a shuffled order, and none is run twice.
The ratio is that of the medians.
Ranking: one side holds the answer, and is searched alone and then beside an unrelated one.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks.conversations import Json, read, texts
from benchmarks.filler import Filler
from citemem import Memory
from citemem.index.terms import content_terms
from citemem.transfer import import_paths

QUERIES, WARM_UP = 100, 100
FEW = 20
Case = tuple[str, list[str]]
"""A question, and the texts that answer it."""


def cases(conversation: Json) -> list[Case]:
    by_id = texts(conversation)
    asked = conversation["questions"]
    return [(each["question"], [by_id[id] for id in each["evidence"]]) for each in asked]


def with_entries(memory: Memory, filler: Filler, kind: str, size: int) -> Memory:
    with TemporaryDirectory() as folder:
        filler.write_entries(Path(folder), kind, size)
        import_paths(memory, Path(folder).glob("memory.*"))
    return memory


def with_facts(memory: Memory, said: Sequence[str]) -> Memory:
    for text in said:
        memory.save(text)
    return memory


def with_messages(memory: Memory, filler: Filler, size: int) -> Memory:
    for session in filler.sessions(size):
        memory.log(session["id"], session["messages"])
    return memory


def timed(user: Memory, space: str, queries: Sequence[str], clock: Callable[[], float]) -> str:
    views = user, user.with_settings(shared=[space]), user.space(space)
    seconds: list[list[float]] = [[] for _ in views]
    runs, chance = list(zip(views, seconds, strict=True)), Random(0)
    for query in queries:
        for view, taken in chance.sample(runs, len(runs)):
            start = clock()
            view.search(query)
            taken.append(clock() - start)
    plain, both, alone = (1000 * median(taken[-QUERIES:]) for taken in seconds)
    return f"{plain:6.2f} {both:6.2f} {both / plain:6.2f}x {alone:11.2f}"


def ranked(alone: Memory, both: Memory, asked: Sequence[Case]) -> Iterator[str]:
    """The mean reciprocal rank of the first answer, for questions and for their bare keywords."""

    def reciprocal_rank(memory: Memory, query: str, answers: list[str]) -> float:
        found = (" ".join(hit.text.split()) for hit in memory.search(query))
        wanted = [" ".join(answer.split()) for answer in answers]
        is_answer = (any(answer.endswith(text) for answer in wanted) for text in found)
        return next((1 / rank for rank, right in enumerate(is_answer, 1) if right), 0)

    for form in (str, _keywords):
        for memory in (alone, both):
            yield f"{mean(reciprocal_rank(memory, form(q), a) for q, a in asked):6.2f}"


def _keywords(question: str) -> str:
    return " ".join([word for word in question.rstrip("?").split() if content_terms(word)][-4:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--postgres", action="store_true", help="start a server, and use that")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for files on a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    conversations, size = read(given.conversations), given.size
    filler, other = Filler(conversations), conversations[-1]
    queries = [each["question"] for each in filler.questions()[: WARM_UP + QUERIES]]
    with ExitStack() as stack:
        if given.postgres:
            from tests.postgres.cluster import Cluster

            home = stack.enter_context(Cluster(settings={"fsync": "off"})).url()
        else:
            home = stack.enter_context(TemporaryDirectory())
        store = stack.enter_context(Memory(home))
        few_cases = list(islice((case for case in cases(other) if len(case[1]) == 1), 0, 60, 2))
        few_facts = [answers[0] for _, answers in few_cases][:FEW]
        few_cases = few_cases[:FEW]
        users = {
            f"{FEW} facts": with_facts(store.scoped(user="few"), few_facts),
            "1,000 messages": with_messages(store.scoped(user="some"), filler, 1000),
            f"{size:,} messages": with_messages(store.scoped(user="many"), filler, size),
        }
        for kind in ("fact", "lesson"):
            with_entries(store.space(kind), filler, kind, size)
        print(f"{'ms, for a user with':<45} plain  space   ratio space alone")
        for name, user in users.items():
            for kind in ("fact", "lesson"):
                print(
                    f"{f'{name}, space of {size:,} {kind}s':<44}", timed(user, kind, queries, clock)
                )

        small, *_, large = users.values()
        first = cases(filler.real[0])[:QUERIES]
        large_space = with_facts(store.space("fact"), list(texts(filler.real[0]).values()))
        small_space = with_facts(store.space("few"), few_facts)
        small_with_large = small.with_settings(shared=["fact"])
        large_with_small = large.with_settings(shared=["few"])
        print(f"\n{'reciprocal rank, with the answer in':<44} questions      keywords")
        print(f"{'':<44} alone   both  alone   both")
        for name, alone, both, asked in (
            ("a small memory, beside a large space", small, small_with_large, few_cases),
            ("a large space, beside a small memory", large_space, small_with_large, first),
            ("a large memory, beside a small space", large, large_with_small, first),
            ("a small space, beside a large memory", small_space, large_with_small, few_cases),
        ):
            print(f"{name:<43}", *ranked(alone, both, asked))


if __name__ == "__main__":
    main()
