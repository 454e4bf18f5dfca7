"""Kills a busy process at random moments, and checks all that it had acknowledged.

    python -m tests.faults.kills FOLDER KILLS

It forks, to spare each victim the start-up time, so it runs as a process of its own.
"""

import json
import logging
import os
import random
import re
import shutil
import signal
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path

from citemem import Memory
from tests.talk import files_holding, holding, note, proposing, user

KILLS_PER_STORE = 20


def work(home, seed, report):
    """Reports each step before it starts, and again once it has returned."""
    chance, memory, facts = random.Random(seed), Memory(home), []
    for n in count():
        word = f"w{seed}x{n}z"
        step = chance.choice(
            ["log", "save", "record", "distill", "reindex", "search"]
            + ["update", "forget", "erase"] * bool(facts)
        )
        id, old = facts.pop() if step in ("update", "forget", "erase") else (None, None)
        report(step=step, word=word, id=id, old=old, done=False)
        if step in ("log", "save", "distill"):
            memory.log(
                word if step == "distill" else f"s{n % 3}",
                [user(f"I always say {word}. " + "长" * chance.choice([1, 3000]))],
            )
        if step == "save":
            id = memory.save(f"Says {word}", session=f"s{n % 3}").id
            facts.append((id, word))
        elif step == "record":
            pair = [{"title": word + half, "keywords": ["k"], "body": "Whole."} for half in "ab"]
            assert memory.call("memory_record", {"entries": pair}).startswith("Recorded")
        elif step == "distill":
            memory.distill(
                proposing(note(f"I always say {word}.", f"always say {word}", name=word)), word
            )
        elif step == "update":
            memory.update(id, text=f"Says {word}")
        elif step in ("forget", "erase"):
            getattr(memory, step)(id)
        elif step in ("reindex", "search"):
            memory.reindex() if step == "reindex" else memory.search("say")
        report(step=step, word=word, id=id, old=old, done=True)


def kill_once(home, seed):
    reading, writing = os.pipe()
    if not (victim := os.fork()):
        try:
            work(home, seed, lambda **step: os.write(writing, json.dumps(step).encode() + b"\n"))
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    os.close(writing)
    chance = random.Random(seed)
    with open(reading) as reports:
        lines = [reports.readline() for _ in range(chance.randrange(1, 16))]
        time.sleep(chance.random() * chance.choice([0.002, 0.02]))
        os.kill(victim, signal.SIGKILL)
        assert os.waitpid(victim, 0)[1] == signal.SIGKILL, "the victim failed by itself"
        return [json.loads(line) for line in [*lines, *reports]]


def check(home, steps):
    done = [step for step in steps if step["done"]]
    touched = {step["old"] for step in steps}
    with Memory(home) as memory:
        entries = {entry.id: entry for entry in memory.entries()}
        titles = Counter(entry.title[:-1] for entry in entries.values() if entry.kind == "lesson")
        assert set(titles.values()) <= {2}, "half of a batch was written"
        for step in done:
            kind, word, id = step["step"], step["word"], step["id"]
            if kind in ("log", "save", "distill") and word not in touched:
                assert any(word in hit.text for hit in memory.search(word, kinds=["message"])), step
            if kind in ("save", "update", "distill") and word not in touched:
                expected = f"I always say {word}." if kind == "distill" else f"Says {word}"
                assert entries[id or word].text == expected, step
                assert memory.expand(id or word), step
            assert kind != "record" or word in titles, step
            if kind in ("forget", "erase"):
                assert id not in entries and not holding(memory, step["old"]), step
            assert kind != "erase" or not files_holding(home, step["old"]), step
        last = steps[-1]
        if last["step"] == "erase" and not last["done"]:  # running it again finishes the job
            memory.erase(last["id"])
            assert not files_holding(home, last["old"]), last
        if last["step"] == "distill" and memory.messages(last["word"]):
            word = last["word"]
            memory.distill(
                proposing(note(f"I always say {word}.", f"always say {word}", name=word)), word
            )
            assert [e.id for e in memory.entries("note") if word in e.text] == [word], last
        # The only thing that a kill may leave is the start of a line that was never acknowledged.
        assert all(re.search(r"jsonl:\d+: not valid JSON", str(p)) for p in memory.problems())


def run(folder, kills):
    """Returns how many kills landed in each kind of step, and how many writes were checked."""
    logging.disable(logging.WARNING)
    home, landed = Path(folder) / "store", Counter()
    with Memory(home) as memory:  # imports all that a victim needs
        memory.log("s", [user("I always say hello")])
        memory.distill(proposing(note("Says hello", "always say hello")))
        memory.call("memory", {"action": "list"})
    for seed in range(kills):
        if seed % KILLS_PER_STORE == 0:
            shutil.rmtree(home)
            earlier = []
        steps = kill_once(home, seed)
        landed[steps[-1]["step"] if not steps[-1]["done"] else "between steps"] += 1
        landed["acknowledged"] += sum(step["done"] for step in steps)
        earlier += steps
        check(home, earlier if (seed + 1) % KILLS_PER_STORE == 0 else steps)
    return dict(landed)


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], int(sys.argv[2]))))
