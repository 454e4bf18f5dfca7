"""Measures each row of the tables, and keeps stores and results in the work folder."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

from benchmarks import quality
from benchmarks.conversations import Json, read_sets
from benchmarks.environments import Environments
from benchmarks.roster import REQUIREMENTS, Entrant
from benchmarks.workloads import Workloads

LARGEST_EMBEDDED = 1_000
"""A system that embeds has its larger stores built beforehand, from cached vectors."""
PAUSES = 5
STARTS = 5
SECONDS_FOR_STARTS = 3


class Runs:
    def __init__(self, data: Path, work: Path, python: str, patience: float) -> None:
        self.patience, self.sets = patience, quality.sets(data)
        self.environments = Environments(work, python)
        self.workloads = Workloads(read_sets(data))
        self.folder = work / f"data-{_digest(self.workloads.sets)}"
        for part in ("results", "answers", "stores", "histories"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)

    def results(self) -> dict[str, Json]:
        files = (self.folder / "results").glob("*.json")
        return {file.stem: json.loads(file.read_bytes()) for file in sorted(files)}

    def keep(self, name: str, result: Json) -> None:
        (self.folder / "results" / f"{name}.json").write_text(json.dumps(result))
        print(time.strftime("%H:%M:%S"), name, result.get("stopped", ""), flush=True)

    def recall(self, variants: list[Entrant]) -> None:
        """Scores the configurations of one system, which share each conversation's store."""
        wanted = {
            self.answers_file(variants, each): each
            for members in self.sets.values()
            for each in members
        }
        # A peer is asked again only when its version or the conversation changes.
        is_peer = not variants[0].environment.startswith("citemem")
        todo = {str(file): each for file, each in wanted.items() if not (is_peer and file.exists())}
        if todo:
            (task := self.folder / "todo.json").write_text(json.dumps(todo))
            options = {each.key: each.options for each in variants}
            found = self.environments.run(
                variants[0], "recall", cached=True, todo=task, variants=options
            )
            if "stopped" in found:
                raise SystemExit(f"{variants[0].title} {found['stopped']}")
        for entrant in variants:
            scores = {}
            for name, members in self.sets.items():
                files = [self.answers_file(variants, each) for each in members]
                answered = [json.loads(file.read_bytes())[entrant.key] for file in files]
                scores[name] = quality.score(members, answered)
            self.keep(f"recall-{entrant.key}", scores)

    def answers_file(self, variants: list[Entrant], conversation: Json) -> Path:
        inputs = [conversation, REQUIREMENTS[variants[0].environment], [e.key for e in variants]]
        return self.folder / "answers" / f"{variants[0].key}-{_digest(inputs)}.json"

    def prepare(self, entrant: Entrant, workload: str) -> None:
        """Builds a peer's store, if its load is not timed."""
        self._history(workload)
        kept = self._kept(entrant, workload)
        if not (entrant.ours or self._times_load(entrant, workload) or kept.exists()):
            building = kept.with_suffix(".building")
            result = self._load(entrant, workload, building, cached=True)
            if "stopped" not in result:
                building.rename(kept)
            print(time.strftime("%H:%M:%S"), kept.name, result.get("stopped", "built"), flush=True)

    def time(self, entrant: Entrant, workload: str) -> None:
        store, kept, result = self._scratch(), self._kept(entrant, workload), {}
        if self._times_load(entrant, workload):
            result = self._load(entrant, workload, store)
        elif entrant.ours:  # built afresh, so that it is this version's index
            loaded = self._load(entrant, workload, store, cached=True)
            result = {"stopped": loaded["stopped"]} if "stopped" in loaded else {}
        elif kept.exists():
            shutil.copytree(kept, store)
        else:
            result = {"stopped": "not run, because its store had not been built"}
        if "stopped" not in result:
            result |= self._use(entrant, workload, store)
        self.keep(f"{'time' if workload.isdigit() else 'real'}-{entrant.key}@{workload}", result)
        shutil.rmtree(store.parent)

    def _times_load(self, entrant: Entrant, workload: str) -> bool:
        return not entrant.embeds or (workload.isdigit() and int(workload) <= LARGEST_EMBEDDED)

    def _use(self, entrant: Entrant, workload: str, store: Path) -> Json:
        if hasattr(os, "sync"):
            os.sync()  # or the first fsync would pay for the load
        task = {"store": store, "script": self._script(workload), "pauses": PAUSES}
        if not workload.isdigit():
            return self.environments.run(entrant, "searches", self.patience, **task)
        disk = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
        result = self.environments.run(entrant, "use", self.patience, **task)
        starts = [result["start"]] if "start" in result else []
        while "stopped" not in result and len(starts) < STARTS and sum(starts) < SECONDS_FOR_STARTS:
            result |= self.environments.run(entrant, "start", self.patience, **task)
            starts.append(result["start"])
        return result | {"start": starts, "disk": disk}

    def _load(self, entrant: Entrant, workload: str, store: Path, cached: bool = False) -> Json:
        shutil.rmtree(store, ignore_errors=True)
        store.mkdir()
        task = {"history": self._history(workload), "script": self._script(workload)}
        # Without speakers' names every system embeds the same texts, and one cache serves them all.
        anonymous = workload.isdigit() and not entrant.ours
        return self.environments.run(
            entrant, "load", cached=cached, store=store, anonymous=anonymous, **task
        )

    def _history(self, workload: str) -> Path:
        path = self.folder / "histories" / f"{workload}.jsonl"
        if not path.exists():
            sessions = self.workloads.sessions(workload)
            with (partial := path.with_suffix(".partial")).open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(each) + "\n" for each in sessions)
            partial.rename(path)
        return path

    def _script(self, workload: str) -> Path:
        path = self.folder / "histories" / f"{workload}-script.json"
        if not path.exists():
            path.write_text(json.dumps(self.workloads.script(workload)))
        return path

    def _kept(self, entrant: Entrant, workload: str) -> Path:
        version = _digest(REQUIREMENTS[entrant.environment])
        return self.folder / "stores" / f"{entrant.key}-{workload}-{version}"

    def _scratch(self) -> Path:
        shutil.rmtree(folder := self.folder / "scratch", ignore_errors=True)
        folder.mkdir()
        return folder / "store"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]
