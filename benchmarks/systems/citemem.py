"""citemem, with its default settings."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from citemem import Memory

Json = dict[str, Any]


class Driver:
    def __init__(self, folder: Path, model: str | None = None, cache: str | None = None) -> None:
        embedder: Any = model
        if model and cache:
            from benchmarks.vector_cache import cached
            from citemem.search.semantic.onnx import OnnxModel

            embedder = cached(OnnxModel(model), cache)
        self.memory = Memory(folder, single_user=True, embedder=embedder)
        self.labels: dict[str, str] = {}
        """The conversation's id for each entry's id and each message's ref."""

    def load(self, conversation: Json) -> None:
        if "questions" not in conversation:  # nothing to score, so no labels to keep
            for session in conversation["sessions"]:
                self.memory.log(session["id"], session["messages"])
            return
        entries = conversation.get("entries", ())
        for session in conversation["sessions"]:
            waiting = []
            for message in session["messages"]:
                waiting.append(message)
                for entry in entries:
                    if entry["after"] == message["id"]:
                        self._log(session["id"], waiting)
                        self._save(session["id"], entry)
                        waiting = []
            self._log(session["id"], waiting)

    def write(self, message: Json) -> None:
        self.memory.log("live", [message])

    def search(self, question: Json, k: int) -> list[str]:
        hits = self.memory.search(question["question"], k, now=asked_at(question))
        return [self.labels.get(hit.id, hit.id) for hit in hits]

    def prompt(self, question: Json) -> tuple[list[str], int]:
        """The ids of what the prompt shows, and the size of its recall part in bytes."""
        text, session = question["question"], question.get("session")
        prompt = self.memory.prompt(text, session=session, now=asked_at(question))
        shown = set(re.findall(r"(?m)^(?:\[|fact |lesson )([^] ]+)", prompt.recall))
        # Recall leaves out a fact that the profile already shows.
        shown |= {fact.id for fact in self.memory.entries("fact") if fact.text in prompt.profile}
        return [self.labels[ref] for ref in shown & set(self.labels)], len(prompt.recall.encode())

    def replay(self, conversation: Json) -> Iterator[Json]:
        """Logs the messages in order of time, and stops before each labelled turn."""
        wants = {turn["id"]: turn["wants"] for turn in conversation["turns"]}
        timeline = [(s["id"], each) for s in conversation["sessions"] for each in s["messages"]]
        waiting: dict[str, list[Json]] = {}
        for session, message in sorted(timeline, key=lambda pair: pair[1]["at"]):
            if (wanted := wants.get(message["id"])) is not None:
                while waiting:
                    self._log(*waiting.popitem())
                yield {
                    "question": message["content"],
                    "session": session,
                    "asked_at": message["at"],
                    "evidence": [] if wanted == "nothing" else wanted,
                    "any": True,
                }
            waiting.setdefault(session, []).append(message)

    def close(self) -> None:
        self.memory.close()

    def _log(self, session: str, messages: list[Json]) -> None:
        self.labels.update((kept.ref, kept.id) for kept in self.memory.log(session, messages))

    def _save(self, session: str, entry: Json) -> None:
        if entry["kind"] == "fact":
            saved = self.memory.save(entry["text"], session=session)
        else:
            fields = entry["title"], entry["text"], entry["keywords"], entry["outcome"]
            saved = self.memory.record(*fields, session=session)
        self.labels[saved.id] = entry["id"]


def asked_at(question: Json) -> datetime | None:
    return datetime.fromisoformat(question["asked_at"]) if "asked_at" in question else None
