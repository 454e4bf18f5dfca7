"""Fits the score by which forgetting hides a sentence, and rewrites hiding/weights.json.

    uv run python -m benchmarks.echoes DATA

DATA has a folder for each set of conversations. They have nothing to do with the labelled claims,
so they show what is hidden by chance, and how a store of their size weighs a claim's words.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import conversations
from citemem import Entry, Memory, clock
from citemem.hiding import finding, likelihood
from citemem.hiding.matching import Match, Sentence, weighed
from citemem.hiding.topic import Topic
from citemem.model.link import Claim

ROOT = Path(__file__).parent.parent
LABELLED, TESTED = "benchmarks/labelled/echoes.txt", "tests/core/restatements.txt"
LEAK, CHANCE = 4.0, 0.6
"""What a leak costs, and a sentence of DATA that is hidden, if a hidden neighbour costs 1."""
MUST, MARGIN = 500.0, 0.2
"""The cost of a tested row that is not right by this margin."""
PENALTY = 0.3
STORES_PER_SET, MOST_MESSAGES, MOST_SENTENCES = 2, 1_500, 25
ROLES = {"u": "user", "a": "assistant", "r": "assistant", "t": "tool"}

Store = dict[str, list[Sentence]]
"""A conversation's sentences, by the keys of their words."""


class Row(NamedTuple):
    sentence: Sentence
    is_echo: bool = False
    in_reply: bool = False


class Example(NamedTuple):
    group: str
    cost: float
    claims: list[Claim]
    row: Row


def labelled(path: Path) -> Iterator[tuple[list[Claim], list[Row]]]:
    dates = dict.fromkeys(["created", "updated"], clock.EPOCH)
    for story in path.read_text("utf-8").split("\n= ")[1:]:
        text, *lines = story.splitlines()
        claims = Topic.of(None, [Entry(kind="fact", id="", text=text, **dates)]).claims
        rows = [
            Row(Sentence(said, ROLES[role]), label != "keep", role == "r")
            for label, role, said in (line.split(" ", 2) for line in lines)
        ]
        yield list(claims.values()), rows


def store_of(conversation: conversations.Json) -> Store:
    store: Store = defaultdict(list)
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        memory.log("all", conversations.messages(conversation)[:MOST_MESSAGES])
        for message in memory.messages("all"):
            for _, sentence in finding.sentences_of(message):
                for key in sentence.keys:
                    store[key].append(sentence)
    return store


def examples(stores: list[Store]) -> Iterator[Example]:
    """Each row in an empty store and in each of these, and the stores' own sentences."""
    pick = random.Random(0)
    for name in (LABELLED, TESTED):
        for claims, rows in labelled(ROOT / name):
            yield from (Example(name, 1, claims, row) for row in rows)
            keys = sorted(key for claim in claims for key in claim.telling_keys)
            for store in stores:
                others = list(dict.fromkeys(each for key in keys for each in store[key]))
                there = [weighed(claim, others) for claim in claims]
                yield from (Example("in a store", 1 / len(stores), there, row) for row in rows)
                for row in map(Row, pick.sample(others, min(len(others), MOST_SENTENCES))):
                    yield Example("DATA", CHANCE / len(stores), there, row)
                    yield Example("DATA, logged later", CHANCE / len(stores) / 2, claims, row)


def signals_of(example: Example) -> dict[str, float] | None:
    """Nothing, if the score has no say: they share no word, or a rule decides."""
    sentence, _, in_reply = example.row
    overlaps = list(filter(None, map(sentence.overlap, example.claims)))
    if not overlaps or any(sentence.by_rule(each, in_reply) is not None for each in overlaps):
        return None
    return likelihood.signals(max(overlaps, key=lambda each: each.share), in_reply)


def fit(found: list[Example]) -> dict[str, float]:
    """Logistic regression that gets every tested row right. The first signal is the constant."""
    scored = [(each, signals) for each in found if (signals := signals_of(each))]
    is_echo = np.array([each.row.is_echo for each, _ in scored])
    # With these signs, a row is right if its product with the weights is positive.
    rows = np.array([[*signals.values()] for _, signals in scored]) * (2 * is_echo - 1)[:, None]
    costs = np.array([each.cost for each, _ in scored]) * np.where(is_echo, LEAK, 1)
    tested = rows[[each.group == TESTED for each, _ in scored]]
    penalties = np.array([0, *[PENALTY] * (rows.shape[1] - 1)])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins, short = rows @ weights, np.maximum(MARGIN - tested @ weights, 0)
        value = costs @ np.logaddexp(0, -margins) + penalties @ weights**2 + MUST * short @ short
        slope = 2 * penalties * weights - costs * expit(-margins) @ rows - 2 * MUST * short @ tested
        return value, slope

    result = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B")
    return dict(zip(scored[0][1], result.x.round(2).tolist(), strict=True))


def main(data: Path) -> None:
    sets = conversations.read_sets(data).values()
    found = list(examples([store_of(each) for some in sets for each in some[:STORES_PER_SET]]))
    likelihood.FILE.write_text(json.dumps(fit(found), indent=2) + "\n", "utf-8")
    counts: Counter[tuple[str, bool, bool]] = Counter()
    for group, _, claims, (sentence, is_echo, in_reply) in found:
        best = max(sentence.match(claim, in_reply=in_reply) for claim in claims)
        counts[group, is_echo, best >= Match.LIKELY] += 1
    print("| In the fit | Echoes hidden | Leaked | Others kept | Hidden |\n" + "| --- " * 5 + "|")
    for group in dict.fromkeys(each.group for each in found):
        cells = [
            counts[group, echo, hidden] for echo in (True, False) for hidden in (echo, not echo)
        ]
        print(f"| {group} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
