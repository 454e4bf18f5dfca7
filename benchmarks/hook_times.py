"""How long a hook of Claude Code takes, from the start of its process to its end.

Run from the repository's root: python -m benchmarks.hook_times DATA

Each session is started, given three turns and ended, by the command that `install` wrote. A turn
adds a prompt, five tool calls and a reply to the transcript. Half of the failed commands have an
error that an earlier session fixed.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from benchmarks.conversations import Json, read
from benchmarks.filler import Filler
from citemem import Memory
from citemem.transfer import import_paths
from tests.postgres.cluster import Cluster

SIZES = [(1_000, 100), (100_000, 1_000)]
SESSIONS, TURNS, CALLS = 7, 3, 5
EMBEDDING_SECONDS = 3
"""Left after each turn, since a prompt skips the model while that turn is being embedded."""
KNOWN = "Error: ENOSPC: no space left on device, watch '/srv/shop/assets'"


def fill(home: Path, store: str, filler: Filler, messages: int, facts: int) -> None:
    (home / "shop" / ".git").mkdir(parents=True)
    (home / "shop/.git/config").write_text('[remote "origin"]\nurl = git@example.com:a/shop\n')
    (home / "chats.json").write_text(
        json.dumps([{"session": s["id"], **s} for s in filler.sessions(messages)])
    )
    filler.write_entries(home / "older", "fact", facts)
    with Memory(store) as memory:
        shop = memory.in_directory(home / "shop")
        import_paths(shop, [home / "chats.json", home / "older"])
        fixed = "Fixed it by raising fs.inotify.max_user_watches."
        turn = [("user", "Start the server."), ("tool", KNOWN), ("assistant", fixed)]
        shop.log("fixed", [{"role": role, "content": text} for role, text in turn])


def embed(store: Path, model: str) -> None:
    with (store / "citemem.toml").open("a") as settings:
        print(f"embedder = {json.dumps(model)}", file=settings)
    with Memory(store) as memory:
        memory.all_projects().embed()


def turn_records(prompt: str, texts: Iterator[str], ids: Iterator[int]) -> Iterator[Json]:
    def record(role: str, content: object) -> Json:
        return {"type": role, "uuid": str(next(ids)), "message": {"role": role, "content": content}}

    yield record("user", prompt)
    for _ in range(CALLS):
        id, command = f"call-{next(ids)}", {"command": next(texts)}
        output = "\n".join(next(texts) for _ in range(10))
        yield record(
            "assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": command}]
        )
        yield record("user", [{"type": "tool_result", "tool_use_id": id, "content": output}])
    yield record("assistant", next(texts))


def measure(
    home: Path, store: str, filler: Filler, pause: float
) -> dict[str, list[tuple[float, float]]]:
    """By event, each run's wall-clock and processor time."""
    models = os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface")
    environment = {"HOME": str(home), "PATH": os.defpath, "HF_HOME": models}
    install = [sys.executable, "-m", "citemem_cli", "claude-code", "install", "--no-import"]
    subprocess.run([*install, "--home", store], env=environment, check=True, capture_output=True)
    [group] = json.loads((home / ".claude/settings.json").read_text())["hooks"]["Stop"]
    times = defaultdict(list)

    def timed(name: str, command: str = group["hooks"][0]["command"], **event: str) -> None:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        data = json.dumps({"hook_event_name": name.partition(",")[0], **common, **event}).encode()
        subprocess.run(command, shell=True, input=data, env=environment, stdout=subprocess.DEVNULL)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        times[name].append((wall, sum(after[:2]) - sum(before[:2])))

    texts, ids, questions = filler.texts("turns"), count(), iter(filler.questions())
    for _ in range(SESSIONS):
        session = os.urandom(8).hex()
        transcript = home / f"{session}.jsonl"
        common = {"session_id": session, "cwd": str(home / "shop")}
        common["transcript_path"] = str(transcript)
        timed("SessionStart", source="startup")
        for number in range(TURNS):
            prompt = next(questions)["question"]
            timed("UserPromptSubmit", prompt=prompt)
            if number < 2:
                error = f"KeyError: 'coupon_{session}'" if number else KNOWN
                timed("PostToolUseFailure", error=f"Exit code 1\n{error}")
            with transcript.open("a") as file:
                for record in turn_records(prompt, texts, ids):
                    print(json.dumps({**record, "sessionId": session}), file=file)
            timed("Stop")
            time.sleep(pause)
            timed("Python alone, for scale", f"'{sys.executable}' -c pass")
        timed("SessionEnd")
    if failures := list((home / ".config").rglob("failures/*")):
        raise SystemExit(f"A hook failed: {failures[0].read_text()}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the hooks.")
    parser.add_argument("data", type=Path, help="a folder of conversations, or locomo10.json")
    setup = parser.add_mutually_exclusive_group()
    setup.add_argument("--postgres", action="store_true", help="on a server that it starts")
    setup.add_argument("--embedder", metavar="MODEL", help="at the smaller size only")
    options = parser.parse_args()
    filler, columns = Filler(read(options.data)), []
    sizes = SIZES[:1] if options.embedder else SIZES
    for messages, facts in sizes:
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            store = stack.enter_context(Cluster()).url() if options.postgres else f"{home}/store"
            fill(home, store, filler, messages, facts)
            if options.embedder:
                embed(Path(store), options.embedder)
            columns.append(
                measure(home, store, filler, EMBEDDING_SECONDS if options.embedder else 0)
            )
    print(
        "| Median ms (processor) |", *(f"{n:,} messages, {facts:,} facts |" for n, facts in sizes)
    )
    print("| --- |" + " ---: |" * len(sizes))
    for name in columns[0]:
        medians = (
            [statistics.median(t) * 1000 for t in zip(*c[name], strict=True)] for c in columns
        )
        print(f"| {name} |", *(f"{wall:.0f} ({processor:.0f}) |" for wall, processor in medians))


if __name__ == "__main__":
    main()
