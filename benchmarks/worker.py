"""One job for one system, in that system's environment: python -m benchmarks.worker JOB TASK

Results are printed as they come, so a job that is stopped still reports what it finished.
It imports little, because its start and its memory are being measured.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from benchmarks.systems import Json, System, open_system

SECONDS_PER_MEASURE = 3
IDLE_SECONDS = 1.2


def recall(task: Json) -> None:
    from benchmarks import quality

    for name, conversations in quality.sets(Path(task["data"])).items():
        answers = [quality.answers({"": partial(_open, task)}, each)[""] for each in conversations]
        _report(**{name: quality.score(conversations, answers)})


def load(task: Json) -> None:
    """Through the first search, since a system may put off indexing until then."""
    system = _open(task)
    with open(task["history"], encoding="utf-8") as lines:
        began = time.perf_counter()
        read = json.loads if task["module"] == "citemem" else _without_speakers
        system.load({"sessions": map(read, lines)})
    system.search({"question": task["question"]}, 10)
    _report(load=time.perf_counter() - began, load_memory=_peak_memory())
    system.close()


def start(task: Json) -> System:
    system = _open(task)
    if not system.search({"question": task["question"]}, 10):
        raise RuntimeError("The first search found nothing.")
    _report(start=time.time() - task["spawned"])
    return system


def use(task: Json) -> None:
    """No question is asked twice, as long as the data has 200, so a cache of results is no help."""
    system: Any = start(task)
    script = json.loads(Path(task["script"]).read_bytes())
    questions, messages = cycle(script["questions"]), iter(script["messages"])
    shares = []

    def search() -> None:
        asked = next(questions)
        found = set(system.search(asked, 10)) & set(asked["evidence"])
        shares.append(len(found) / len(asked["evidence"]))

    def write_and_search() -> None:
        system.write(next(messages))
        search()

    _report(search=_samples(search, 100, least=3), found=shares, memory=_peak_memory())
    memory = system.memory if task["module"] == "citemem" else None
    if memory:
        _report(prompt=_samples(lambda: str(memory.prompt(next(questions)["question"])), 50))
        _report(idle=_samples(search, 3, least=3, pause=IDLE_SECONDS))
    _report(write=_samples(lambda: system.write(next(messages)), 50))
    _report(append=_bare_appends(Path(task["store"]).with_name("appends"), messages))
    _report(write_search=_samples(write_and_search, 30))
    if memory:
        _report(save=_samples(lambda: memory.save(next(messages)["content"]), 30))
    system.close()


def _without_speakers(line: str) -> Json:
    """So that every system embeds the same texts, and one cache of vectors serves them all."""
    session: Json = json.loads(line)
    for message in session["messages"]:
        message.pop("name", None)
    return session


def _samples(
    action: Callable[[], object], most: int, least: int = 1, pause: float = 0
) -> list[float]:
    taken: list[float] = []
    while len(taken) < least or (len(taken) < most and sum(taken) < SECONDS_PER_MEASURE):
        if pause:
            time.sleep(pause)
        began = time.perf_counter()
        action()
        taken.append(time.perf_counter() - began)
    return taken


def _bare_appends(path: Path, messages: Iterator[Json]) -> list[float]:
    with path.open("wb", buffering=0) as file:

        def append() -> None:
            file.write(json.dumps(next(messages)).encode() + b"\n")
            os.fsync(file.fileno())

        return _samples(append, 50)


def _peak_memory() -> int | None:
    """In bytes, on Linux. `ru_maxrss` would include the parent process's peak."""
    if sys.platform != "linux":
        return None
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def _open(task: Json, folder: Path | None = None) -> System:
    return open_system(task["module"], folder or Path(task["store"]), **task["options"])


def _report(**results: object) -> None:
    print("\nresult", json.dumps(results), flush=True)


if __name__ == "__main__":
    {"recall": recall, "load": load, "start": start, "use": use}[sys.argv[1]](
        json.loads(sys.argv[2])
    )
