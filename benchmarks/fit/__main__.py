"""Fits the ranker and the recall gate, and rewrites weights.json: python -m benchmarks.fit DATA"""

import argparse
import json
from collections import Counter, defaultdict
from math import sqrt
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import quality
from benchmarks.conversations import Json
from benchmarks.fit import examples, model
from benchmarks.fit.examples import SIGNALS, Example
from benchmarks.roster import MODEL
from citemem.search.lexical import weights
from citemem.search.lexical.closeness import MEANING_SIGNALS
from citemem.search.lexical.turn_model import TURN_SIGNALS

HALF_REMEMBERED = "half-remembered"
MINOR_SHARE = 0.3
"""How much a small model-written set counts, and the generated queries. Another set counts 1
if it has 100 questions, and 2 if it has 400."""
FOLDS = 4
FALSE_ALARMS = 0.12
"""The share of turns that want nothing that may get recall all the same. On new data more do."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each set")
    parser.add_argument("--aside", nargs="*", default=(), help="SET/NAME of what is not to be seen")
    parser.add_argument("--embedder", default=MODEL, help="a model's name or folder")
    parser.add_argument("--cache", default="vectors.db", help="a file that keeps the vectors")
    options = parser.parse_args()
    conversations = [
        (name, conversation)
        for name, members in quality.sets(options.data).items()
        for conversation in members
        if f"{name}/{conversation['name']}" not in options.aside
    ]
    table: Json = {}
    for search, found in collect(conversations, options.embedder, options.cache).items():
        print(search, "cross-validated recall@10:", cross_validate(found), flush=True)
        fitted = model.Examples(found, _shares(found)).fit()
        table[search] = {
            name: column.round(2).tolist()
            for name, column in zip(SIGNALS, fitted.T, strict=True)
            if search == "meaning" or name not in MEANING_SIGNALS
        }
    # The gate looks at the ranker's best hits, so it is fitted with the new weights.
    _write(table | {"gate": weights.table()["gate"]})
    _write(table | {"gate": gate([each for _, each in conversations if "turns" in each])})


def collect(conversations: list[tuple[str, Json]], embedder: str, cache: str) -> Json:
    """The examples for search by `words`, and for search with `meaning`."""
    found: dict[str, list[Example]] = {"words": [], "meaning": []}
    for name, conversation in conversations:
        questions = [(name, asked) for asked in conversation["questions"]]
        questions += [(HALF_REMEMBERED, asked) for asked in examples.half_remembered(conversation)]
        with examples.fresh_store(embedder, cache) as driver:
            driver.load(conversation)
            for search, kept in found.items():
                kept += [
                    examples.example(group, conversation, driver, asked, search == "meaning")
                    for group, asked in questions
                ]
    return found


def cross_validate(found: list[Example]) -> dict[str, float]:
    """Each set is cut into consecutive parts, which keeps a conversation's questions together."""
    by_set: dict[str, list[Example]] = defaultdict(list)
    for example in found:
        by_set[example.set].append(example)
    recalls: dict[str, list[float]] = defaultdict(list)
    for fold in range(FOLDS):
        seen, unseen = [], []
        for members in by_set.values():
            for position, example in enumerate(members):
                (unseen if position * FOLDS // len(members) == fold else seen).append(example)
        fitted = model.Examples(seen, _shares(seen)).fit()
        for example in unseen:
            recalls[example.set].append(model.recall_at_10(example, fitted))
    return {name: round(fmean(shares), 3) for name, shares in recalls.items()}


def gate(conversations: list[Json]) -> dict[str, float]:
    """Real turns that want nothing, against those that want something and plain questions."""
    rows: dict[str, list[tuple[tuple[float, ...] | None, bool]]] = defaultdict(list)
    for conversation in conversations:
        with examples.fresh_store() as driver:
            for turn in driver.replay(conversation):
                sort = "wanting" if turn["evidence"] else "idle"
                rows[sort].append(examples.gate_example(driver, turn))
            rows["questions"] += [
                examples.gate_example(driver, q) for q in conversation["questions"]
            ]
    shares = {"idle": 1, "wanting": 0.7, "questions": 0.55}
    judged = [
        (sort, row) for sort, each in rows.items() for row, anyway in each if row and not anyway
    ]
    signals = np.array([row for _, row in judged], float)
    is_idle = np.array([sort == "idle" for sort, _ in judged])
    counted = np.array([shares[sort] / len(rows[sort]) for sort, _ in judged])
    fitted = model.fit_gate(signals, ~is_idle, counted)
    allowed = int(FALSE_ALARMS * len(rows["idle"])) - sum(anyway for _, anyway in rows["idle"])
    fitted[0] -= np.sort(signals[is_idle] @ fitted)[-max(allowed, 0) - 1]
    return dict(zip(TURN_SIGNALS, fitted.round(2).tolist(), strict=True))


def _shares(found: list[Example]) -> dict[str, float]:
    minor = {HALF_REMEMBERED, *quality.WRITTEN}
    counts = Counter(example.set for example in found)
    return {name: MINOR_SHARE if name in minor else sqrt(n / 100) for name, n in counts.items()}


def _write(table: Json) -> None:
    """One signal a line."""
    parts = [
        f' "{part}": {{\n'
        + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in rows.items())
        + "\n }"
        for part, rows in table.items()
    ]
    weights.FILE.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")
    weights.table.cache_clear()
    weights.weights.cache_clear()


if __name__ == "__main__":
    main()
