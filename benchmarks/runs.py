"""Measures each row of the tables, and keeps stores and results in the work folder."""

import hashlib
import json
import os
import shutil
import time
from functools import cached_property
from itertools import islice
from pathlib import Path

from benchmarks import labelled
from benchmarks.conversations import Json, read
from benchmarks.environments import Environments
from benchmarks.filler import Filler
from benchmarks.roster import REQUIREMENTS, Entrant

ENTRIES = 10_000
STARTS = 5
SECONDS_FOR_STARTS = 3


class Runs:
    def __init__(self, data: Path, work: Path, python: str, patience: float) -> None:
        self.data, self.patience, self.conversations = data, patience, read(data)
        self.environments = Environments(work, python)
        self.folder = work / f"data-{_digest(self.conversations)}"
        for part in ("results", "stores", "histories"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)

    def results(self) -> dict[str, Json]:
        files = (self.folder / "results").glob("*.json")
        return {file.stem: json.loads(file.read_bytes()) for file in files}

    def keep(self, name: str, result: Json) -> None:
        (self.folder / "results" / f"{name}.json").write_text(json.dumps(result))
        print(time.strftime("%H:%M:%S"), name, result.get("stopped", ""), flush=True)

    def recall(self, entrant: Entrant) -> None:
        """A peer is scored again only when its version or the labelled sets change."""
        name = f"recall-{entrant.key}"
        sets = [labelled.load(each) for each in labelled.NAMES]
        inputs = _digest([sets, REQUIREMENTS[entrant.environment]])
        known = self.results().get(name, {})
        if (
            entrant.environment.startswith("citemem")
            or known.get("inputs") != inputs
            or "stopped" in known
        ):
            found = self.environments.run(
                entrant, "recall", data=self.data, cached=not entrant.ours
            )
            self.keep(name, found | {"inputs": inputs})

    def prepare(self, entrant: Entrant, size: int) -> None:
        """Builds a store whose load is not timed. For citemem, that only fills the vector cache."""
        self._history(size)
        kept = self._kept(entrant, size)
        if size > entrant.timed_load and not kept.exists():
            building = kept.with_suffix(".building")
            result = self._load(entrant, size, building, cached=True)
            if "stopped" not in result:
                building.rename(kept)
            print(time.strftime("%H:%M:%S"), kept.name, result.get("stopped", "built"), flush=True)

    def time(self, entrant: Entrant, size: int) -> None:
        store, kept, result = self._scratch(), self._kept(entrant, size), {}
        if size <= entrant.timed_load:
            result = self._load(entrant, size, store)
        elif not kept.exists():
            result = {"stopped": "not run, because its store had not been built"}
        elif entrant.ours:  # built afresh, so that it is this version's index
            loaded = self._load(entrant, size, store, cached=True)
            result = {"stopped": loaded["stopped"]} if "stopped" in loaded else {}
        else:
            shutil.copytree(kept, store)
        if "stopped" not in result:
            result |= self._use(entrant, store)
        self.keep(f"time-{entrant.key}-{size}", result)
        shutil.rmtree(store.parent)

    def time_entries(self, entrant: Entrant, kind: str, size: int = ENTRIES) -> None:
        store = self._scratch()
        self.filler.write_entries(store, kind, size)
        first = self.environments.run(entrant, "start", store=store, question=self._question)
        self.keep(f"entries-{kind}", {"load": first.get("start")} | self._use(entrant, store))
        shutil.rmtree(store.parent)

    @cached_property
    def filler(self) -> Filler:
        return Filler(self.conversations)

    def _use(self, entrant: Entrant, store: Path) -> Json:
        if hasattr(os, "sync"):
            os.sync()  # or the first fsync would pay for the load
        task = {"store": store, "question": self._question, "script": self._script}
        disk = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
        result = self.environments.run(entrant, "use", self.patience, **task)
        starts = [result["start"]] if "start" in result else []
        while "stopped" not in result and len(starts) < STARTS and sum(starts) < SECONDS_FOR_STARTS:
            result |= self.environments.run(entrant, "start", self.patience, **task)
            starts.append(result["start"])
        return result | {"start": starts, "disk": disk}

    def _load(self, entrant: Entrant, size: int, store: Path, cached: bool = False) -> Json:
        shutil.rmtree(store, ignore_errors=True)
        store.mkdir()
        task = {"store": store, "history": self._history(size), "question": self._question}
        return self.environments.run(entrant, "load", cached=cached, **task)

    def _history(self, size: int) -> Path:
        path = self.folder / "histories" / f"{size}.jsonl"
        if not path.exists():
            with (partial := path.with_suffix(".partial")).open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(each) + "\n" for each in self.filler.sessions(size))
            partial.rename(path)
        return path

    @cached_property
    def _question(self) -> str:
        return str(self.filler.questions()[-1]["question"])

    @cached_property
    def _script(self) -> Path:
        texts = enumerate(islice(self.filler.texts("live"), 200))
        messages = [{"id": f"live{n}", "role": "user", "content": text} for n, text in texts]
        path = self.folder / "script.json"
        path.write_text(json.dumps({"questions": self.filler.questions(), "messages": messages}))
        return path

    def _kept(self, entrant: Entrant, size: int) -> Path:
        version = _digest(REQUIREMENTS[entrant.environment])
        return self.folder / "stores" / f"{entrant.key}-{size}-{version}"

    def _scratch(self) -> Path:
        shutil.rmtree(folder := self.folder / "scratch", ignore_errors=True)
        folder.mkdir()
        return folder / "store"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]
