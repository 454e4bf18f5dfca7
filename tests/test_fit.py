"""The script that fits the ranker and the recall gate."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks import labelled
from benchmarks.fit import __main__ as script
from benchmarks.fit import examples, model
from citemem.search.lexical import weights


@pytest.fixture(scope="module")
def asked():
    conversation = labelled.load("advice")
    with examples.fresh_store() as driver:
        driver.load(conversation)
        return [
            examples.example("advice", conversation, driver, question, meant=False)
            for question in conversation["questions"]
        ]


def test_the_gradient_is_the_slope_of_the_loss(asked):
    few = model.Examples(asked[:6], {"advice": 1})
    scores = np.random.default_rng(0).normal(size=len(few.voices))
    slope = approx_fprime(scores, lambda at: few.loss(at)[0])
    assert few.loss(scores)[1] == pytest.approx(slope, abs=1e-5)


def test_weights_fitted_on_some_questions_find_the_evidence_of_others(asked):
    fitted = model.Examples(asked[::2], {"advice": 1}).fit()

    def recall(table):
        return np.mean([model.recall_at_10(each, table) for each in asked[1::2]])

    assert recall(fitted) > 0.85
    assert recall(-fitted) < 0.5
    assert script.cross_validate(asked)["advice"] > 0.85


def test_the_gate_weighs_only_the_signal_that_tells_turns_apart():
    chance = np.random.default_rng(0)
    wanted = np.arange(400) % 2 == 0
    signals = np.column_stack([np.ones(400), *chance.normal(size=(2, 400))])
    signals[wanted, 1] += 2
    _, telling, noise = model.fit_gate(signals, wanted, np.full(400, 1 / 400))
    assert telling > 1 > 4 * abs(noise)


def test_the_shipped_weights_are_as_the_script_writes_them(tmp_path, monkeypatch):
    shipped, table = weights.FILE.read_text(encoding="utf-8"), weights.table()
    monkeypatch.setattr(weights, "FILE", tmp_path / "weights.json")
    script._write(table)
    assert weights.FILE.read_text(encoding="utf-8") == shipped
