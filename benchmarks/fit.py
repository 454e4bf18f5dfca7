"""Fits the ranker's weights and cross-validates them: python -m benchmarks.fit DATA

Each of DATA's conversations is scored with weights fitted on the others and on the model-labelled
sets. Every fit starts from the same round numbers, not from the weights that citemem ships.
"""

import argparse
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import conversations, labelled
from benchmarks.conversations import Json
from citemem import Memory
from citemem.search.lexical.retriever import Ranked
from citemem.search.lexical.weights import Weights
from citemem.search.semantic.retriever import Semantic

OF_TERMS = {
    "rarity": 1,
    "light": 0.5,
    "pair": 0.5,
    "asked": 0.5,
    "answer": 0.5,
    "after": 0.25,
    "before": 0.25,
    "far": 0.1,
    "alike": 0.5,
    "saturation": 0.5,
    "passage": 0.25,
    "speaker": 0.5,
    "period": 1,
    "expected": 0.25,
    "telling": 0.1,
    "length": 0.1,
    "opening": 0.1,
    "tool": -0.25,
    "entry": 0.25,
}
OF_MEANING = {"wording": 1, "meaning": 1, "context": 0.25, "topic": 1}
START = Weights(**OF_TERMS, **OF_MEANING)
FACTORS = (0.5, 0.75, 1.4, 2)
LEAST_GAIN = 0.0005
"""A smaller gain is taken for noise."""

Hits = list[list[str]]
Trial = Callable[[Weights, int], Hits]
"""The ids that some weights find for each question of one conversation."""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder, or LoCoMo's locomo10.json")
    parser.add_argument("--embedder", help="also fit the weights of meaning, with this model")
    options = parser.parse_args(arguments)
    data = conversations.read(options.data)
    sets = data + [labelled.load(name) for name in labelled.NAMES]
    with ExitStack() as stack:
        homes = [stack.enter_context(TemporaryDirectory()) for _ in sets]
        names = [_load(home, conversation) for home, conversation in zip(homes, sets, strict=True)]
        stages: list[tuple[str, Ranked | Semantic, Json]] = [("no model", Ranked(), OF_TERMS)]
        if options.embedder:
            stages.append(("embedder", Semantic(_remembering(options.embedder)), OF_MEANING))
        folds = [START] * (len(data) + 1)
        for title, retriever, fields in stages:
            opened = [Memory(home, single_user=True, retriever=retriever) for home in homes]
            memories = list(map(stack.enter_context, opened))
            trial = cache(partial(_trial, retriever, memories, sets, names))
            # The last fold leaves nothing out.
            left_out = [*range(len(data)), None]
            folds = [
                _fit(weights, fields, partial(_gain, trial, sets, out))
                for weights, out in zip(folds, left_out, strict=True)
            ]
            _report(title, trial, data, folds)


def _load(home: str, conversation: Json) -> dict[str, str]:
    """Stores a conversation, and returns each entry's label by its id."""
    with Memory(home, single_user=True) as memory:
        names = {}
        for session in conversation["sessions"]:
            memory.log(session["id"], session["messages"])
            ids = {message["id"] for message in session["messages"]}
            for entry in conversation.get("entries", ()):
                if entry["after"] in ids:
                    names[_save(memory, entry, session["id"])] = entry["id"]
        return names


def _save(memory: Memory, entry: Json, session: str) -> str:
    if entry["kind"] == "fact":
        return memory.save(entry["text"], session=session).id
    return memory.record(
        entry["title"], entry["text"], keywords=entry["keywords"], session=session
    ).id


def _remembering(model: str) -> Callable[[list[str]], list[object]]:
    from citemem.search.semantic.onnx import OnnxModel

    loaded = OnnxModel(model)
    embed = cache(lambda text: loaded([text])[0])
    return lambda texts: list(map(embed, texts))


def _trial(
    retriever: Ranked | Semantic,
    memories: list[Memory],
    sets: list[Json],
    names: list[dict[str, str]],
    weights: Weights,
    place: int,
) -> Hits:
    retriever.weights = weights
    search, labels = memories[place].search, names[place]
    return [
        [labels.get(hit.id, hit.id) for hit in search(asked["question"], now=asked.get("asked_at"))]
        for asked in sets[place]["questions"]
    ]


def _gain(trial: Trial, sets: list[Json], left_out: int | None, weights: Weights) -> float:
    """The mean of recall at 3, 5, 8 and 10, which is smoother than any one of them."""
    places = [place for place in range(len(sets)) if place != left_out]
    questions = [asked for place in places for asked in sets[place]["questions"]]
    hits = [ids for place in places for ids in trial(weights, place)]
    return (
        sum(conversations.recall(questions, [ids[:k] for ids in hits]) for k in (3, 5, 8, 10)) / 4
    )


def _fit(weights: Weights, fields: Json, gain: Callable[[Weights], float]) -> Weights:
    """The best multiple of each of these weights, with all others as they are.

    Folds that start alike thus share their trials, and no weight is fitted to another's noise.
    """
    fitted = {}
    for field, start in fields.items():
        values = [round(start * factor, 2) for factor in FACTORS]
        gains = {value: gain(weights._replace(**{field: value})) for value in values}
        gains[start] = gain(weights) + LEAST_GAIN
        fitted[field] = max(gains, key=gains.__getitem__)
    return weights._replace(**fitted)


def _report(title: str, trial: Trial, data: list[Json], folds: list[Weights]) -> None:
    questions = [asked for conversation in data for asked in conversation["questions"]]
    rows: dict[str, Sequence[Weights]] = {
        "unfitted": [START] * len(data),
        "cross-validated": folds,
        "fitted on all": [folds[-1]] * len(data),
        "shipped": [Weights()] * len(data),
    }
    for row, weights in rows.items():
        hits = [ids for place in range(len(data)) for ids in trial(weights[place], place)]
        at5, at10 = (conversations.recall(questions, [ids[:k] for ids in hits]) for k in (5, 10))
        print(f"{title}  {row:16} recall@5 {at5:.3f}  recall@10 {at10:.3f}")
    print(folds[-1], flush=True)


if __name__ == "__main__":
    main()
