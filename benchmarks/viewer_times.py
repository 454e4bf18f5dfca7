"""How long each of the viewer's pages takes, on a small store and a large one.

Run from the repository's root: python -m benchmarks.viewer_times DATA

A time runs from the request to the last byte of the page, over loopback, and leaves out the
browser's drawing. Each is the median of requests for different entries, sessions or questions.
Every entry is cited, one in ten is revised, one in fifty is forgotten, and every session has a
pass in the distillation log.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import httpx

from benchmarks.conversations import read
from benchmarks.filler import Filler
from citemem import Entry, Memory, Pass, Reader, clock
from citemem.entries import revisions
from citemem.entries.citations import cite
from citemem.model.fields import checked_fields
from citemem.protocols.store import Changes
from citemem_web.server import Viewer

SIZES = [(1_000, 100), (100_000, 10_000)]
REQUESTS = 11


def fill(memory: Memory, filler: Filler, messages: int, count: int) -> None:
    for session in filler.sessions(messages):
        memory.log(session["id"], session["messages"])
    sessions, texts = memory.sessions(), filler.texts("entries")

    def add(reader: Reader, changes: Changes) -> None:
        for number in range(count):
            cited = reader.messages(sessions[number % len(sessions)].id, 1, 1)
            basis = revisions.Basis([cite(cited, (0, 20))], cited[0].at)
            revisions.create(reader, changes, basis, **_entry(number, texts))
        for session in sessions:
            refused = [{"reason": "the quote is not in the messages", "summary": next(texts)}]
            done = Pass(session.id, None, 1, session.last_seq, 4000, 400, refused=refused)
            changes.passes.append({"at": clock.iso(session.ended), **asdict(done)})

    def age(reader: Reader, changes: Changes) -> None:
        for number, entry in enumerate(reader.entries(["fact", "lesson", "note"])):
            if number % 50 == 1:
                revisions.end(changes, entry, "forgotten")
            elif number % 10 == 0:
                revisions.revise(
                    reader, changes, entry, revisions.Basis(), text=f"Now {entry.text}"
                )

    memory._store.write(add)
    memory._store.write(age)


def _entry(number: int, texts: Iterator[str]) -> dict[str, object]:
    """Three facts to each lesson and each note."""
    heading, body = next(texts)[:80], "It was: " + " ".join(islice(texts, 3))
    if number % 5 == 0:
        fields = checked_fields(
            "lesson", title=heading, text=body, keywords="ci", outcome="success"
        )
        return {"kind": "lesson", "id": f"memory-{number + 1}", **fields}
    if number % 5 == 1:
        fields = checked_fields("note", description=heading, text=body, type="user")
        return {"kind": "note", "id": f"note-{number}", **fields}
    return {"kind": "fact", "id": f"{number:08x}", **checked_fields("fact", text=next(texts))}


def measure(memory: Memory, filler: Filler) -> dict[str, float]:
    questions = [each["question"] for each in filler.questions()]
    facts, sessions = memory.entries("fact", limit=REQUESTS), memory.sessions()
    times: dict[str, list[float]] = {}
    with Viewer(memory) as viewer:
        origin = {"Origin": re.sub(r"/[^/]+/$", "", viewer.url)}
        with httpx.Client(base_url=viewer.url, headers=origin, trust_env=False, timeout=120) as web:
            for number, fact in enumerate(facts):
                asked = _requests(fact, sessions[number].id, *questions[2 * number :][:2])
                for name, (method, path, query, form) in asked.items():
                    start = time.perf_counter()
                    answer = web.request(
                        method, path, params=query, data=form, follow_redirects=True
                    )
                    times.setdefault(name, []).append(time.perf_counter() - start)
                    answer.raise_for_status()
    return {name: statistics.median(taken) * 1000 for name, taken in times.items()}


def _requests(fact: Entry, session: str, question: str, message: str) -> dict[str, tuple]:
    named, edit = {"id": fact.id}, {"_version": fact.version, "text": f"Edited {fact.text}"}
    return {
        "Memories": ("GET", "", {}, None),
        "Memories, last page": ("GET", "", {"page": 999_999}, None),
        "Forgotten": ("GET", "", {"kind": "forgotten"}, None),
        "Search": ("GET", "", {"q": question}, None),
        "An entry": ("GET", "entry", named, None),
        "Edit form": ("GET", "edit", named, None),
        "Save, then the entry": ("POST", "edit", named, edit),
        "Forget, then the entry": ("POST", "forget", named, None),
        "Restore, then the entry": ("POST", "restore", named, None),
        "Sessions": ("GET", "sessions", {}, None),
        "A session": ("GET", "session", {"id": session}, None),
        "Prompt": ("POST", "prompt", {}, {"message": message}),
        "Distillation log": ("GET", "log", {}, None),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the viewer's pages.")
    parser.add_argument("data", type=Path, help="a folder of conversations, or locomo10.json")
    filler, columns = Filler(read(parser.parse_args().data)), []
    for messages, count in SIZES:
        with tempfile.TemporaryDirectory() as home, Memory(home) as memory:
            fill(memory, filler, messages, count)
            columns.append(measure(memory, filler))
    print("| Page |", *(f"{messages:,} messages, {count:,} entries |" for messages, count in SIZES))
    print("| --- |" + " ---: |" * len(SIZES))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.0f} ms |" for column in columns))


if __name__ == "__main__":
    main()
