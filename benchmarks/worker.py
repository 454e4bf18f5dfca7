"""One job for one system, in that system's environment: python -m benchmarks.worker JOB TASK

Results are printed as they come, so a job that is stopped still reports what it finished.
It imports little, because its start and its memory are being measured.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.systems import Json, System, open_system

SECONDS_PER_MEASURE = 3
IDLE_SECONDS = 1.2


def recall(task: Json) -> None:
    from benchmarks import quality

    openers = {key: partial(_open, task, **options) for key, options in task["variants"].items()}
    for file, conversation in json.loads(Path(task["todo"]).read_bytes()).items():
        Path(file).write_text(json.dumps(quality.answers(openers, conversation)))


def load(task: Json) -> None:
    """Through the first search, since a system may put off indexing until then."""
    system, first = _open(task), _script(task)["questions"][0]
    with open(task["history"], encoding="utf-8") as lines:
        began = time.perf_counter()
        read = _without_speakers if task["anonymous"] else json.loads
        system.load({"sessions": map(read, lines)})
    system.search(first, 10)
    _report(load=time.perf_counter() - began)
    system.close()


def start(task: Json) -> System:
    system = _open(task)
    if not system.search(_script(task)["questions"][0], 10):
        raise RuntimeError("The first search found nothing.")
    _report(start=time.time() - task["spawned"])
    return system


def searches(task: Json) -> tuple[System, Iterator[Json]]:
    """Back to back, and after pauses. No question is asked twice while others are left."""
    system, script = start(task), _script(task)["questions"]
    questions, shares = cycle(script[1:] + script[:1]), []

    def search() -> None:
        asked = next(questions)
        found = set(system.search(asked, 10)) & set(asked["evidence"])
        shares.append(len(found) / len(asked["evidence"]))

    count = max(3, min(100, len(script) - task["pauses"] - 1))
    _report(search=_samples(search, count, least=3), found=shares, memory=_peak_memory())
    _report(idle=_samples(search, task["pauses"], least=task["pauses"], pause=IDLE_SECONDS))
    return system, questions


def use(task: Json) -> None:
    system, questions = searches(task)
    messages = iter(_script(task)["messages"])

    def write_and_search() -> None:
        system.write(next(messages))
        system.search(next(questions), 10)

    _report(write=_samples(lambda: system.write(next(messages)), 50))
    _report(write_search=_samples(write_and_search, 30))
    system.close()


def _script(task: Json) -> Json:
    script: Json = json.loads(Path(task["script"]).read_bytes())
    return script


def _without_speakers(line: str) -> Json:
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


def _peak_memory() -> int | None:
    """In bytes, on Linux. `ru_maxrss` would include the parent process's peak."""
    if sys.platform != "linux":
        return None
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def _open(task: Json, folder: Path | None = None, **variant: object) -> System:
    return open_system(task["module"], folder or Path(task["store"]), **task["options"] | variant)


def _report(**results: object) -> None:
    print("\nresult", json.dumps(results), flush=True)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (recall, load, start, searches, use)}
    jobs[sys.argv[1]](json.loads(sys.argv[2]))
