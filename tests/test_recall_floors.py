"""Each labelled set has a floor, so that a gain on one cannot hide a loss on another.

The public sets are not in the repository. Set CITEMEM_DATA to a folder that has them.
"""

import os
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
    "coding": {"recall": 0.9, "in_prompt": 0.78, "turns_silent": 0.84, "turns_shown": 0.5},
    "locomo": {"recall": 0.835, "in_prompt": 0.825},
}


def scored(conversations):
    answered = [quality.answers({"": Driver}, each)[""] for each in conversations]
    return quality.score(conversations, answered)


def below(scores, floors):
    return {name: scores[name] for name, floor in floors.items() if scores[name] < floor}


@pytest.mark.parametrize("name", WRITTEN)
def test_a_model_written_set_keeps_its_floors(name):
    scores = scored(quality.sets(None)[f"written-{name}"])
    assert below(scores, WRITTEN[name] | {"silent": 0.95}) == {}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_set_keeps_its_floors(name):
    if not (DATA / name).is_dir():
        pytest.skip(f"{name} is not in CITEMEM_DATA")
    scores = scored(read(DATA / name))
    assert below(scores, PUBLIC[name]) == {}
    assert scores.get("turn_bytes", 0) <= 250
