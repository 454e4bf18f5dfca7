"""Runs questions through the real index and candidate stages, and keeps what they measure."""

import random
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.conversations import Json, messages
from benchmarks.systems.citemem import Driver, asked_at
from citemem.index.terms import content_terms
from citemem.search.lexical import signals, turn_model
from citemem.search.lexical.closeness import MEANING_SIGNALS
from citemem.search.lexical.retriever import Ranked
from citemem.search.query.analysis import analyse
from citemem.search.run import prepare, query_for

SIGNALS = signals.FORM_SIGNALS + signals.MATCH_SIGNALS + MEANING_SIGNALS


class Example(NamedTuple):
    """One question's candidates."""

    set: str
    conversation: str
    signals: np.ndarray
    """A row for each candidate, and a column for each of `SIGNALS`."""
    voices: np.ndarray
    is_evidence: np.ndarray
    needed: int
    """How many of the evidence a full answer has, whether or not they are candidates."""


@contextmanager
def fresh_store(model: str | None = None, cache: str | None = None) -> Iterator[Driver]:
    with tempfile.TemporaryDirectory() as home, closing(Driver(Path(home), model, cache)) as driver:
        yield driver


def example(name: str, conversation: Json, driver: Driver, asked: Json, meant: bool) -> Example:
    """With `meant`, the store's embedder adds its candidates and signals."""
    store = driver.memory._store
    query = query_for(store, asked["question"], 10, now=asked_at(asked), wait=True)
    retriever = store.retriever if meant else Ranked()
    if meant:
        prepare(store, query)

    def measure(reader) -> Example:
        question = analyse(query, reader.index)
        ranking = retriever.ranking(query, question, reader.index)
        measured = list(ranking.measured(ranking.candidates(ranking.depth)))
        hits = reader.index.hits([key for key, *_ in measured])
        rows = np.zeros((len(measured), len(SIGNALS)), np.float32)
        for row, (_, _, shape, values) in zip(rows, measured, strict=True):
            form = signals.form_signals(shape, *question.kind)
            row[: len(form + values)] = form + values
        rows[:, -len(MEANING_SIGNALS) :] *= ranking.trust
        ids = [driver.labels.get(hits[key].id, hits[key].id) for key, *_ in measured]
        voices = np.array([voice for _, voice, *_ in measured], int)
        needed = 1 if asked.get("any") else len(set(asked["evidence"]))
        is_evidence = np.isin(np.array(ids, str), asked["evidence"])
        return Example(name, conversation["name"], rows, voices, is_evidence, needed)

    return store.read(measure)


def gate_example(driver: Driver, turn: Json) -> tuple[tuple[float, ...] | None, bool]:
    """The turn's signals, if the gate's model is asked, and whether it recalls in spite of a no."""
    with patch.object(turn_model, "log_odds", return_value=-1) as model:
        _, size = driver.prompt(turn)
    return model.call_args.args[0] if model.called else None, size > 0


def half_remembered(conversation: Json) -> list[Json]:
    """Queries made of a few nearby words of any message, whoever wrote it.

    Labelled questions nearly always ask what a user or a closing reply said. Fitted on those alone,
    a ranker would bury the rest, such as tool output and the middle of a long reply.
    """
    chance = random.Random(conversation["name"])
    wordy = [each for each in messages(conversation) if len(each["content"].split()) >= 8]
    queries = []
    for message in chance.sample(wordy, min(len(wordy), 14 + len(wordy) // 40)):
        words = message["content"].split()
        start = chance.randrange(max(1, len(words) - 14))
        nearby = [word for word in words[start : start + 14] if content_terms(word)]
        kept = [nearby[n] for n in sorted(chance.sample(range(len(nearby)), min(5, len(nearby))))]
        holders = [each["id"] for each in wordy if all(word in each["content"] for word in kept)]
        if len(kept) >= 4 and len(holders) <= 2:
            queries.append({"question": "what about " + " ".join(kept), "evidence": holders})
    return queries
