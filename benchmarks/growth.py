"""How time and memory grow when an input is ten times its usual size.

    uv run python -m benchmarks.growth

Times are the process's CPU time, the best of three. Memory is the peak of Python's allocations.
"""

import json
import time
import tracemalloc
from itertools import count
from tempfile import TemporaryDirectory

from citemem import Memory
from citemem.text.secrets import redact

PROSE = "The deploy failed on staging because the token cache in src/auth_client.py was stale. "
NEAR_SECRETS = ["sk-", "password=", "a://b:", "Bearer ", "eyJaaaaaaaaa.", "token is ", "secret:'",
                "-----BEGIN PRIVATE KEY-----", "a", "密码是"]  # fmt: skip
numbers = count()


def text(size, piece=PROSE):
    return (piece * (size // len(piece) + 1))[:size]


def said(content, role="user"):
    return {"role": role, "content": content}


def masking(memory, size):
    prose = text(size)
    return lambda: redact(prose)


def masking_traps(memory, size):
    traps = [text(size, piece) for piece in NEAR_SECRETS]
    return lambda: list(map(redact, traps))


def message(memory, size):
    words = " ".join(f"word{n}" for n in range(size // 9))
    return lambda: memory.log("s", [said(words)]) and memory.prompt("word7 word8")


def query(memory, size):
    memory.log("s", [said(f"word{n} and word{n + 1}") for n in range(2000)])
    asked = " ".join(f"word{n}" for n in range(size // 8))
    return lambda: memory.search(asked)


def lesson(memory, size):
    body = "```\n" + text(size, "# a comment\nrun it\n")
    return lambda: memory.forget(memory.record("Title", body, ["k"]).id)


def resending(memory, size):
    history = [said(f"{n} {PROSE}") for n in range(size)]
    memory.log("s", history)
    return lambda: memory.log("s", history, history=True)


def distilling(memory, size):
    def model(request):
        return json.dumps({"entries": [{"quote": "the token cache", "summary": "It goes stale."}]})

    def run():
        memory.log(session := f"s{next(numbers)}", [said(f"{n} {PROSE}") for n in range(size)])
        memory.distill(model, session)

    return run


def updating(memory, size):
    fact, *_ = (memory.save(f"Fact {n}") for n in range(size))
    return lambda: memory.update(fact.id, text=f"Revision {next(numbers)}")


def erasing(memory, size):
    for session in range(size // 50):
        memory.log(f"s{session}", [said(f"w{session}x{n} {PROSE}") for n in range(50)])
    memory.search("deploy")
    return lambda: memory.erase(memory.save("Goes.").id)


JOBS = [
    ("Masking prose", masking, 100_000, "characters"),
    (
        f"Masking {len(NEAR_SECRETS)} kinds of near-secret",
        masking_traps,
        100_000,
        "characters each",
    ),
    ("Logging and recalling a message", message, 90_000, "characters"),
    ("Searching", query, 800, "characters"),
    ("Recording and forgetting a lesson", lesson, 19_000, "characters"),
    ("Resending a history", resending, 1_000, "messages"),
    ("Logging and distilling a session", distilling, 1_000, "messages"),
    ("Updating a fact", updating, 1_000, "facts stored"),
    ("Erasing a fact", erasing, 10_000, "messages stored"),
]


def measure(job, size):
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        run, times = job(memory, size), []
        for _ in range(3):
            start = time.process_time()
            run()
            times.append(time.process_time() - start)
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return f"{min(times) * 1000:,.1f} ms, {peak / 1e6:.1f} MB"


def main():
    print("| Job | Size | At that size | At ten times |\n| --- | --- | --- | --- |")
    for name, job, size, unit in JOBS:
        print(
            f"| {name} | {size:,} {unit} | {measure(job, size)} | {measure(job, size * 10)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
