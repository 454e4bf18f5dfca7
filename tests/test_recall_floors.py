"""Each labelled set has a floor, so that a gain on one cannot hide a loss on another.

The public sets are not in the repository. Set CITEMEM_DATA to a folder that has them.
"""

import os
from functools import partial
from pathlib import Path

import pytest

from benchmarks import quality
from benchmarks.conversations import read
from benchmarks.roster import REPOSITORY
from benchmarks.systems.citemem import Driver

DATA = Path(os.environ.get("CITEMEM_DATA") or REPOSITORY.parent / "shared" / "data")
WRITTEN = {
    "advice": {"recall": 0.92, "in_prompt": 0.82},
    "agent": {"recall": 0.96, "in_prompt": 0.9},
    "coding": {"recall": 0.78, "in_prompt": 0.66},
    "casual": {"recall": 0.71, "in_prompt": 0.65},
    "chinese": {"recall": 0.73, "in_prompt": 0.71},
    "chinese-long": {"recall": 0.92, "in_prompt": 0.92},
}
PUBLIC = {
    "beam": {"recall": 0.8, "in_prompt": 0.78},
    "beam-long": {"recall": 0.78, "in_prompt": 0.77},
    "coding": {"recall": 0.9, "in_prompt": 0.78, "turns_silent": 0.86, "turns_shown": 0.6},
    "locomo": {"recall": 0.835, "in_prompt": 0.825},
}
WITH_MINILM = {"beam": 0.81, "locomo": 0.855}


def public(name):
    if not (DATA / name).is_dir():
        pytest.skip(f"{name} is not in CITEMEM_DATA")
    return read(DATA / name)


def scored(conversations, driver=Driver):
    answered = [quality.answers({"": driver}, each)[""] for each in conversations]
    return quality.score(conversations, answered)


def below(scores, floors):
    return {name: scores[name] for name, floor in floors.items() if scores[name] < floor}


@pytest.mark.parametrize("name", WRITTEN)
def test_a_model_written_set_keeps_its_floors(name):
    scores = scored(quality.sets(None)[f"written-{name}"])
    assert below(scores, WRITTEN[name] | {"silent": 0.95}) == {}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_set_keeps_its_floors(name):
    scores = scored(public(name))
    assert below(scores, PUBLIC[name]) == {}
    assert scores.get("turn_bytes", 0) <= 250


@pytest.mark.parametrize("name", WITH_MINILM)
def test_a_public_set_keeps_its_floor_with_an_embedder(name, model_folder):
    scores = scored(public(name), partial(Driver, model=model_folder))
    assert scores["recall"] >= WITH_MINILM[name]
