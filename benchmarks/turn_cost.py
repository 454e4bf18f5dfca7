"""What a real turn costs as the sessions grow: after a pause, and in a new process.

    uv run python -m benchmarks.turn_cost

A turn logs a question, builds its prompt and logs the answer. Times are CPU time, as a median.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from citemem import Memory

ROUNDS = 7


def fill(home, sessions):
    """Two messages a session. Every size has the same 50 sessions on the question's subject."""
    folder = Path(home, "_sessions")
    folder.mkdir(parents=True)
    for number in range(sessions):
        subject = (
            "the orchid greenhouse heater"
            if number < 50
            else f"part p{number} of job j{number % 997}"
        )
        texts = {"user": f"Check {subject}", "assistant": f"I checked {subject}: r{number}"}
        shared = {"turn": 1, "session": f"s{number}", "at": "2026-10-14T10:30:00.000Z"}
        records = (
            {"seq": seq, **shared, "role": role, "content": text}
            for seq, (role, text) in enumerate(texts.items(), 1)
        )
        (folder / f"s{number}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    with Memory(home) as memory:
        turn(memory, "first")


def turn(memory, session):
    started = time.process_time()
    question = "How did the orchid greenhouse heater behave?"
    memory.log(session, [{"role": "user", "content": question}])
    memory.prompt(question, session=session)
    memory.log(session, [{"role": "assistant", "content": "It held its temperature."}])
    return (time.process_time() - started) * 1000


def after_pauses(home):
    with Memory(home) as memory:
        turn(memory, "warm")
        for number in range(ROUNDS):
            time.sleep(1.1)
            yield turn(memory, f"paused-{number}")


def in_new_processes(home):
    for number in range(ROUNDS):
        command = [sys.executable, "-m", "benchmarks.turn_cost", "--turn", home, f"new-{number}"]
        yield float(subprocess.check_output(command))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, nargs="+", default=[500, 50_000])
    parser.add_argument("--turn", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.turn:
        print(turn(Memory(options.turn[0]), options.turn[1]))
        return
    print("| Sessions | After a pause | In a new process |\n| --- | --- | --- |")
    for sessions in options.sessions:
        with TemporaryDirectory() as home:
            fill(home, sessions)
            paused, fresh = median(after_pauses(home)), median(in_new_processes(home))
        print(f"| {sessions:,} | {paused:.1f} ms | {fresh:.1f} ms |", flush=True)


if __name__ == "__main__":
    main()
