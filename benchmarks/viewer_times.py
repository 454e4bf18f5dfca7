"""How long each of the viewer's pages takes, on a small store and a large one.

Run from the repository's root: python -m benchmarks.viewer_times DATA

A time runs from the request to the last byte of the page, over loopback, and leaves out the
browser's drawing. Each is the median of requests for different entries, sessions or questions.
Every entry is a sentence of the message that it cites. One in ten is revised, one in fifty is
forgotten and one in twenty waits for review. Every session has a pass in the distillation log,
and one in a hundred of those failed. A tenth of the messages are in one long session, which has
tool output and a record of what its model was given.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path

import httpx

from benchmarks.conversations import read
from benchmarks.filler import REAL_MESSAGES, Filler
from citemem import Entry, Host, Memory, Pass, Reader, clock
from citemem.entries import revisions
from citemem.entries.citations import cite
from citemem.model.fields import checked_fields
from citemem.protocols.store import Changes
from citemem.text.sentences import sentences
from citemem_web.server import Viewer

SIZES = [(1_000, 100), (100_000, 10_000)]
REQUESTS = 7
SERVED_TURNS = 40


def fill(memory: Memory, filler: Filler, messages: int, count: int) -> None:
    texts, roles = filler.texts("entries"), cycle(["user", "assistant", "tool", "assistant"])
    for session in filler.sessions(max(messages * 9 // 10, REAL_MESSAGES)):
        memory.log(session["id"], session["messages"])
    memory.log(
        "long", [{"role": next(roles), "content": next(texts)} for _ in range(messages // 10)]
    )
    sessions = memory.sessions()

    def add(reader: Reader, changes: Changes) -> None:
        for number in range(count):
            said = reader.messages(sessions[number % len(sessions)].id, 1, 8)
            cited = said[number // len(sessions) % len(said)]
            quote = max(sentences(cited.text), key=lambda span: span[1] - span[0])
            standing = "unconfirmed" if number % 20 == 2 else "confirmed"
            basis = revisions.Basis([cite([cited], quote)], cited.at, standing)
            fields = _entry(number, cited.text[slice(*quote)][:400], texts)
            revisions.create(reader, changes, basis, **fields)
        for number, session in enumerate(sessions):
            error = "the reply holds no JSON" if number % 100 == 0 else None
            refused = [{"reason": "the quote is not in the messages", "summary": next(texts)}]
            done = Pass(
                session.id, None, 1, session.last_seq, 4000, 400, refused=refused, error=error
            )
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
    memory.space("team").save("The space is there to publish to.")
    talk = Host(memory).conversation("long")
    for question in islice(filler.questions(), SERVED_TURNS):
        talk.next_step(question["question"])
        talk.log([{"role": "user", "content": question["question"]}])


def _entry(number: int, heading: str, texts: Iterator[str]) -> dict[str, object]:
    """Three facts to each lesson and each note."""
    body = "It was: " + " ".join(islice(texts, 3))
    if number % 5 == 0:
        fields = checked_fields(
            "lesson", title=heading, text=body, keywords="ci", outcome="success"
        )
        return {"kind": "lesson", "id": f"memory-{number + 1}", **fields}
    if number % 5 == 1:
        fields = checked_fields("note", description=heading, text=body, type="user")
        return {"kind": "note", "id": f"note-{number}", **fields}
    return {"kind": "fact", "id": f"{number:08x}", **checked_fields("fact", text=heading)}


def measure(memory: Memory, filler: Filler) -> dict[str, float]:
    questions = [each["question"] for each in filler.questions()]
    facts, sessions = memory.entries("fact", confirmed=True, limit=REQUESTS), memory.sessions()[1:]
    waiting = cycle(memory.entries(confirmed=False, limit=REQUESTS))
    times: dict[str, list[float]] = {}
    with Viewer(memory) as viewer:
        origin = {"Origin": re.sub(r"/[^/]+/$", "", viewer.url)}
        with httpx.Client(base_url=viewer.url, headers=origin, trust_env=False, timeout=120) as web:
            for number, fact in enumerate(facts):
                asked = _requests(
                    fact, next(waiting), sessions[number].id, questions[number::REQUESTS]
                )
                for name, (method, path, query, form) in asked.items():
                    start = time.perf_counter()
                    answer = web.request(
                        method, path, params=query, data=form, follow_redirects=True
                    )
                    times.setdefault(name, []).append(time.perf_counter() - start)
                    answer.raise_for_status()
    return {name: statistics.median(taken) * 1000 for name, taken in times.items()}


def _requests(fact: Entry, waiting: Entry, session: str, questions: list[str]) -> dict[str, tuple]:
    question, message, filtered, sought = questions[:4]
    accepted = {"id": waiting.id, "version": waiting.version, "queue": 1}
    named, edit = {"id": fact.id}, {"_version": fact.version, "text": f"Edited {fact.text}"}
    return {
        "Memories": ("GET", "", {}, None),
        "Memories, last page": ("GET", "", {"page": 999_999}, None),
        "Forgotten": ("GET", "", {"kind": "forgotten"}, None),
        "Search": ("GET", "", {"q": question}, None),
        "Search with filters": (
            "GET",
            "",
            {"q": filtered, "roles": "user", "since": "2023-01-01"},
            None,
        ),
        "Review": ("GET", "review", {}, None),
        "Accept, then Review": ("POST", "accept", accepted, None),
        "An entry": ("GET", "entry", named, None),
        "Edit form": ("GET", "edit", named, None),
        "Save, then the entry": ("POST", "edit", named, edit),
        "Publish, then the copy": ("POST", "publish", named, {"_to": "team", "text": message}),
        "What forgetting hides": ("GET", "forgetting", named, None),
        "Forget, then the entry": ("POST", "forget", named, None),
        "Restore, then the entry": ("POST", "restore", named, None),
        "Sessions": ("GET", "sessions", {}, None),
        "Sessions, by words": ("GET", "sessions", {"q": sought}, None),
        "A session": ("GET", "session", {"id": session}, None),
        "The long session's end": ("GET", "session", {"id": "long", "at": 999_999}, None),
        "Find in it, to no avail": ("GET", "session", {"id": "long", "find": "zyzzyva"}, None),
        "Prompt": ("POST", "prompt", {}, {"message": message}),
        "Distillation log": ("GET", "log", {}, None),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the viewer's pages.")
    parser.add_argument("data", type=Path, help="a folder of conversations, or locomo10.json")
    filler, columns = Filler(read(parser.parse_args().data)), []
    for messages, count in SIZES:
        with tempfile.TemporaryDirectory() as home, Memory(home, single_user=True) as memory:
            fill(memory, filler, messages, count)
            columns.append(measure(memory, filler))
    print("| Page |", *(f"{messages:,} messages, {count:,} entries |" for messages, count in SIZES))
    print("| --- |" + " ---: |" * len(SIZES))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.0f} ms |" for column in columns))


if __name__ == "__main__":
    main()
