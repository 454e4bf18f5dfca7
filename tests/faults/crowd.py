"""Eight processes, each with threads, write to one store while others read it."""

import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

from citemem import Memory
from tests.talk import assistant, user

WRITERS, THREADS, READERS = 8, 2, 2


def write(home, process, rounds):
    def thread(name):
        for n in range(rounds):
            memory.log("shared", [user(f"ask {name} {n}"), assistant(f"answer {name} {n}")])
            fact = memory.save(f"Draft {name} {n}")
            memory.update(fact.id, text=f"Fact {name} {n}")
            memory.save("Everyone agrees.", tags=[name])
            pair = [
                {"title": f"{name} {n} {half}", "keywords": ["k"], "body": "Whole."}
                for half in "ab"
            ]
            assert memory.call("memory_record", {"entries": pair}).startswith("Recorded")

    with Memory(home) as memory, ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(thread, [f"p{process}t{n}" for n in range(THREADS)]))


def read(home, expected):
    """Until all is written, checks that no write is ever seen in part. Returns how often."""
    with Memory(home) as memory:
        reads, lessons = 0, []
        while len(lessons) < expected:
            lessons, messages = memory.entries("lesson"), memory.messages("shared")
            assert len(lessons) % 2 == len(messages) % 2 == 0
            assert {lesson.text for lesson in lessons} <= {"Whole."}
            memory.search("answer")
            reads += 1
            time.sleep(0.01)
    return reads


def run(home, rounds):
    """Returns how many writes and reads were made. Raises if anything was lost or repeated."""
    each = WRITERS * THREADS * rounds
    spawn = multiprocessing.get_context("spawn")
    with spawn.Pool(WRITERS + READERS) as pool:
        readers = [pool.apply_async(read, (home, 2 * each)) for _ in range(READERS)]
        pool.starmap(write, [(home, process, rounds) for process in range(WRITERS)], chunksize=1)
        reads = sum(reader.get(120) for reader in readers)
    with Memory(home) as memory:
        for _ in ("as the writers left the index", "and from the files alone"):
            facts, messages = memory.entries("fact"), memory.messages("shared")
            assert len({fact.id for fact in facts}) == len(facts) == each + 1
            assert sum(fact.text.startswith("Fact") for fact in facts) == each
            assert max(len(fact.tags) for fact in facts) == WRITERS * THREADS
            ids = sorted(int(lesson.id[7:]) for lesson in memory.entries("lesson"))
            assert ids == list(range(1, 2 * each + 1))
            assert len({m.text for m in messages}) == len(messages) == 2 * each
            assert [m.text[4:] for m in messages[::2]] == [m.text[7:] for m in messages[1::2]]
            assert memory.problems() == []
            memory.reindex()
    return 5 * each, reads
