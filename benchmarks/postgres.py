"""Measures the PostgreSQL store beside LangGraph's: python -m benchmarks.postgres DATA

It starts a server of its own, whose data (6 GB) stays in the work folder for the next run.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import psycopg

from benchmarks import postgres_crowd as crowd
from benchmarks.conversations import Json, read, texts
from benchmarks.environments import Environments
from benchmarks.filler import Filler
from benchmarks.postgres_features import time_features
from benchmarks.roster import REPOSITORY, RUNTIME
from citemem import Memory
from tests.postgres.cluster import Cluster

STEPS = ("load", "time")
PEER = ("langgraph==1.3.6", "langgraph-checkpoint-postgres==3.3.1", "psycopg[binary]", *RUNTIME)
SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "4GB"}
QUESTIONS = 150
SIZES = [f"{size:,} messages" for size in (crowd.SMALL, crowd.LARGE)]


class Bench:
    def __init__(self, data: Path, work: Path, server: Cluster, users: int) -> None:
        self.data, self.work, self.server, self.users = data, work, server, users
        self.filler = Filler(read(data))
        self.history = list(self.filler.sessions(crowd.SMALL))
        self.questions = [asked["question"] for asked in self.filler.questions()][:QUESTIONS]

    def load(self) -> None:
        said = texts({"sessions": self.history})
        present = {name for (name,) in self._sql("postgres", "SELECT datname FROM pg_database")}
        for database in {"alone", "crowd", "peer_alone", "peer_crowd"} - present:
            self._sql("postgres", f"CREATE DATABASE {database}")
        crowd.fill(self.server.url("crowd"), self.filler, self.users)
        self._sql("crowd", "VACUUM ANALYZE")
        for name, users in (("alone", 1), ("crowd", self.users)):
            self._peer(name, texts=said, users=users)
            self._sql(f"peer_{name}", "VACUUM ANALYZE")

    def time(self) -> None:
        # A user of its own, so that the terms are this version's and were added by `log`.
        user = os.urandom(6).hex()
        with (
            Memory(self.server.url("alone"), user=user) as alone,
            Memory(self.server.url("crowd"), user=user) as small,
        ):
            large = small.scoped(user=crowd.LARGE_USER)
            try:
                for memory, session in itertools.product((alone, small), self.history):
                    memory.log(session["id"], session["messages"])
                large.search("remakes the terms of an earlier version")
                for database in ("alone", "crowd"):
                    self._sql(database, "VACUUM ANALYZE")
                self._sql("postgres", "CHECKPOINT")
                self._report(alone, small, large)
            finally:
                alone.erase_user()
                small.erase_user()

    def _report(self, alone: Memory, small: Memory, large: Memory) -> None:
        [(users, messages, version)] = self._sql(
            "crowd",
            "SELECT count(DISTINCT owner), sum(messages), current_setting('server_version')"
            " FROM citemem.sessions",
        )
        ours = [self._each(memory.search) for memory in (alone, small, large)]
        peers = [self._peer(name, questions=self.questions) for name in ("alone", "crowd")]
        searches = [peer["search"] for peer in peers]
        bare = [list(map(float.__sub__, peer["search"], peer["embedding"])) for peer in peers]
        print(f"PostgreSQL {version}; {users:,} users and {messages:,} messages.\n")
        _table(
            [f"Search, a user of {crowd.SMALL:,} messages: p50 (p95), ms", "Alone", "In the crowd"],
            [
                ["citemem", *map(_spread, ours[:2])],
                ["LangGraph `PostgresStore`", *map(_spread, searches)],
                ["LangGraph, less embedding the query", *map(_spread, bare)],
                [
                    "LangGraph's p50 over citemem's",
                    *(f"{median(searches[n]) / median(ours[n]):.1f}x" for n in (0, 1)),
                ],
            ],
        )
        few, many = (
            time_features(memory, self.questions, self.filler.texts("features"))
            for memory in (small, large)
        )
        _table(
            ["In the crowd: p50 (p95), ms", *SIZES],
            [
                ["`search`", *map(_spread, ours[1:])],
                *([title, _spread(few[title]), _spread(many[title])] for title in few),
            ],
        )

    def _each(self, search: Callable[[str], object]) -> list[float]:
        seconds = []
        for question in self.questions[:20] + self.questions:
            start = time.perf_counter()
            search(question)
            seconds.append(time.perf_counter() - start)
        return seconds[-len(self.questions) :]

    def _peer(self, name: str, **task: Any) -> Json:
        folder = self.work / "envs" / "langgraph-postgres"
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        if "texts" in task:
            if not python.exists():
                subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder], check=True)
            subprocess.run(["uv", "pip", "install", "-q", "--python", python, *PEER], check=True)
        model = Environments(self.work, sys.executable).model
        output = subprocess.check_output(
            [python, "-m", "benchmarks.postgres_peer"],
            input=json.dumps({"url": self.server.url(f"peer_{name}"), "model": model, **task}),
            text=True,
            cwd=REPOSITORY,
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
        )
        result: Json = json.loads(output)
        return result

    def _sql(self, database: str, sql: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.server.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return [] if cursor.description is None else cursor.fetchall()


def _spread(seconds: Sequence[float]) -> str:
    return f"{median(seconds) * 1000:.1f} ({quantiles(seconds, n=20)[-1] * 1000:.1f})"


def _table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (heads, ["---", *["--:"] * (len(heads) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.postgres", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder of conversations, or LoCoMo's locomo10.json")
    add(
        "--work",
        type=Path,
        default=Path("~/.cache/citemem-benchmarks"),
        help="kept between runs; as root, name one that the user `nobody` can reach",
    )
    add("--steps", nargs="+", choices=STEPS, default=STEPS, help="`time` needs quiet")
    add("--users", type=int, default=1_000, help=f"each has {crowd.SMALL:,} messages")
    options = parser.parse_args()
    work = options.work.expanduser().resolve()
    with Cluster(work / "postgres", SETTINGS) as server:
        bench = Bench(options.data.resolve(), work, server, options.users)
        for step in STEPS:
            if step in options.steps:
                getattr(bench, step)()


if __name__ == "__main__":
    main()
