"""Scores one system's hits, and citemem's prompt, on sets of conversations."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import labelled
from benchmarks.conversations import Json, found_share, newer_first, read_sets, recall

WRITTEN = {f"written-{name}": name for name in labelled.NAMES}
"""The model-written sets that come with the project."""
Opener = Callable[[Path], Any]


def sets(data: Path | None) -> dict[str, list[Json]]:
    written = {title: [labelled.load(name)] for title, name in WRITTEN.items()}
    return (read_sets(data) if data else {}) | written


def answers(openers: dict[str, Opener], conversation: Json) -> dict[str, Json]:
    """What each configuration of one system returns for the questions, from one fresh store."""
    questions, found = conversation["questions"], {}
    with tempfile.TemporaryDirectory() as folder:
        for key, opener in openers.items():
            with closing(opener(Path(folder))) as system:
                if not found:
                    system.load(conversation)
                found[key] = {"hits": [system.search(asked, 10) for asked in questions]}
                if hasattr(system, "prompt"):
                    found[key] |= _prompts(system, questions)
                    if "turns" in conversation:
                        found[key]["turns"] = _turns(opener, conversation)
    return found


def score(conversations: list[Json], answered: list[Json]) -> Json:
    questions = [asked for conversation in conversations for asked in conversation["questions"]]
    joined = {key: [item for found in answered for item in found[key]] for key in answered[0]}
    newer = newer_first(questions, joined["hits"])
    scores = {"recall": recall(questions, joined["hits"]), "newer": [sum(newer), len(newer)]}
    if "prompts" in joined:
        shown, sizes = zip(*joined["prompts"], strict=True)
        scores["in_prompt"] = recall(questions, shown)
        scores["prompt_bytes"] = fmean(sizes)
        scores["silent"] = fmean(joined["silent"])
    if turns := joined.get("turns"):
        scores["turns_silent"] = fmean(not size for shown, size in turns if shown is None)
        scores["turns_shown"] = fmean(shown for shown, _ in turns if shown is not None)
        scores["turn_bytes"] = fmean(size for _, size in turns)
    return scores


def _prompts(system: Any, questions: list[Json]) -> Json:
    return {
        "prompts": [system.prompt(asked) for asked in questions],
        "silent": [not system.prompt({"question": turn})[1] for turn in labelled.unrelated()],
    }


def _turns(opener: Opener, conversation: Json) -> list[tuple[float | None, int]]:
    """For each turn: whether a wanted message was shown, if any was wanted, and the bytes."""
    results = []
    with tempfile.TemporaryDirectory() as folder, closing(opener(Path(folder))) as system:
        for turn in system.replay(conversation):
            ids, size = system.prompt(turn)
            results.append((found_share(turn, ids) if turn["evidence"] else None, size))
    return results
