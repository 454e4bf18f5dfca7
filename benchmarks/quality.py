"""Scores one system's hits, and citemem's prompt, on a set of conversations."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import labelled
from benchmarks.conversations import Json, newer_first, read, recall, texts

DATA = "data"


def sets(data: Path | None) -> dict[str, list[Json]]:
    own = {name: [labelled.load(name)] for name in labelled.NAMES}
    return own if data is None else {DATA: read(data), **own}


def answer(opener: Callable[[Path], Any], conversation: Json) -> Json:
    """What a fresh store of the conversation returns for each of its questions."""
    questions = conversation["questions"]
    with tempfile.TemporaryDirectory() as folder, closing(opener(Path(folder))) as system:
        system.load(conversation)
        found = {"top10": [system.search(asked, 10) for asked in questions]}
        if getattr(system, "pool", 0):
            found["top5"] = [ids[:5] for ids in found["top10"]]
        else:  # the candidates may depend on k
            found["top5"] = [system.search(asked, 5) for asked in questions]
        if hasattr(system, "prompt"):
            found["prompts"] = [system.prompt(asked) for asked in questions]
            found["silent"] = [not system.prompt({"question": q})[1] for q in labelled.unrelated()]
    return found


def score(conversations: list[Json], answers: list[Json]) -> Json:
    questions = [asked for conversation in conversations for asked in conversation["questions"]]
    joined = {key: [item for found in answers for item in found[key]] for key in answers[0]}
    newer = newer_first(questions, joined["top10"])
    scores = {
        "questions": len(questions),
        "recall5": recall(questions, joined["top5"]),
        "recall10": recall(questions, joined["top10"]),
        "newer": [sum(newer), len(newer)],
    }
    if "prompts" in joined:
        shown, sizes = zip(*joined["prompts"], strict=True)
        scores["in_prompt"] = recall(questions, shown)
        scores["prompt_bytes"] = fmean(sizes)
        scores["history_bytes"] = fmean(
            len("\n".join(texts(conversation).values()).encode()) for conversation in conversations
        )
        scores["silent"] = fmean(joined["silent"])
    return scores
