"""How long each command takes from a cold start, on a small store and a large one.

Run from the repository's root: python -m benchmarks.cli_times DATA

A time is the wall clock of a new process, Python's own start included. A quick command's is the
median of several runs, on different entries and questions; a long one runs once. Each first import
goes into an empty store, and ends with the index ready.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.conversations import Json, read
from benchmarks.filler import Filler
from citemem import Memory

SIZES = [(1_000, 100), (100_000, 1_000)]
RUNS = 3
EDITOR = f"\"{sys.executable}\" -S -c \"import sys; open(sys.argv[1], 'a').write('Edited.')\""


def as_list(sessions: list[Json]) -> Iterator[Json]:
    for session in sessions:
        yield from (message | {"session": session["id"]} for message in session["messages"])


def as_chatgpt(session: Json) -> Json:
    nodes, parent = {}, None
    for said in session["messages"]:
        message = {
            "author": {"role": said["role"]},
            "create_time": datetime.fromisoformat(said["at"]).timestamp(),
            "content": {"content_type": "text", "parts": [said["content"]]},
        }
        nodes[said["id"]], parent = {"parent": parent, "message": message}, said["id"]
    return {"id": session["id"], "current_node": parent, "mapping": nodes}


def as_claude_code(session: Json, cwd: Path) -> Iterator[Json]:
    for said in session["messages"]:
        yield {
            "type": said["role"],
            "sessionId": session["id"],
            "cwd": str(cwd),
            "uuid": said["id"],
            "timestamp": said["at"],
            "message": {"role": said["role"], "content": said["content"]},
        }


def write_inputs(folder: Path, filler: Filler, messages: int, facts: int) -> None:
    def write_lines(path: Path, records: Iterator[Json]) -> None:
        path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")

    sessions = list(filler.sessions(messages))
    write_lines(folder / "list.jsonl", as_list(sessions))
    (folder / "conversations.json").write_text(json.dumps(list(map(as_chatgpt, sessions))), "utf-8")
    (folder / "claude").mkdir()
    for number, session in enumerate(sessions):
        write_lines(folder / "claude" / f"{number}.jsonl", as_claude_code(session, folder))
    filler.write_entries(folder / "older", "fact", facts)


def measure(folder: Path, filler: Filler) -> dict[str, float]:
    times: dict[str, list[float]] = {}

    def timed(name: str, *arguments: str, home: str = "store") -> None:
        command = [sys.executable, "-m", "citemem_cli", "--home", home, *arguments]
        environment = os.environ | {"VISUAL": EDITOR}
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        times.setdefault(name, []).append(time.perf_counter() - start)

    timed("`import`, a list of messages", "import", "list.jsonl")
    timed("`import`, the same again", "import", "list.jsonl")
    timed("`import`, ChatGPT", "import", "conversations.json", home="from-chatgpt")
    timed("`import`, Claude Code", "import", "claude", home="from-claude")
    timed("`import`, an older plugin's facts", "import", "older")
    timed("`export`", "export", "export.jsonl")
    timed("`import`, that export", "import", "export.jsonl", home="copy")
    with Memory(folder / "store") as memory:
        sessions = [session.id for session in memory.sessions()[:RUNS]]
        cited = [memory.save(f"Said in {name}.", session=name).id for name in sessions]
    for id, session, asked in zip(cited, sessions, filler.questions(), strict=False):
        question = asked["question"]
        timed("`--version`", "--version")
        timed("`search`", "search", question)
        timed("`search --kind message`", "search", question, "--kind", "message")
        timed("`search --role --since`", "search", question, "--role=user", "--since=2023-06-01")
        timed("`list --unconfirmed`", "list", "--unconfirmed")
        timed("`publish`", "publish", id, "--to", "team", "--text", question)
        timed("`prompt`", "prompt", question)
        for command in ("list", "sessions", "projects", "users", "distill-log"):
            timed(f"`{command}`", command)
        timed("`sessions SESSION`", "sessions", session)
        timed("`save`", "save", question)
        timed("`record`", "record", question, "It was asked.", "--keyword", "question")
        for command in ("show", "expand", "edit", "history", "confirm", "forget", "restore"):
            timed(f"`{command}`", command, id)
    timed("`distill --tidy --dry-run`", "distill", "--tidy", "--dry-run")
    timed("`erase`", "erase", cited[0], "--yes")
    timed("`doctor`", "doctor")
    return {name: statistics.median(taken) for name, taken in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the command line.")
    parser.add_argument("data", type=Path, help="a folder of conversations, or locomo10.json")
    filler, columns = Filler(read(parser.parse_args().data)), []
    for messages, facts in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), filler, messages, facts)
            columns.append(measure(Path(folder), filler))
    print("| Command |", *(f"{messages:,} messages, {n:,} facts |" for messages, n in SIZES))
    print("| --- |" + " ---: |" * len(SIZES))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.2f} s |" for column in columns))


if __name__ == "__main__":
    main()
