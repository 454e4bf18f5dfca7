"""The ranker's weighted sets of bits agree with plain sums, and its weights are only numbers."""

import random
from types import SimpleNamespace

import pytest

from citemem.index import document
from citemem.index.keys import CODE_BITS, CODE_MASK
from citemem.search.lexical import closeness, evidence, signals, turn_model, weights
from citemem.search.query.matches import MOST_TERMS, Match

QUESTION = SimpleNamespace(with_agent=False, between_people=False, size=100, dated=())


@pytest.mark.parametrize("count", [1, 2, 7, MOST_TERMS])
def test_each_plane_weighs_what_a_plain_sum_does_to_within_a_bit_a_term(count):
    chance = random.Random(count)
    terms = [
        (chance.choice([0.01, 0.4, 1.3]), {k: chance.randint(0, CODE_MASK) for k in range(1, 9)})
        for _ in range(count)
    ]
    matches = [
        Match(str(n), weight, [key << CODE_BITS | code for key, code in codes.items()], (), [])
        for n, (weight, codes) in enumerate(terms)
    ]
    found = evidence.gather(QUESTION, matches, 72, alone=True)
    assert found.whole_terms.bit_count() == count
    assert found.whole_terms.bit_length() <= evidence.PLANE

    def strength(code):
        return (code & document.STRONGEST) / document.STRONGEST

    shares = {
        evidence.HELD: lambda code: 1,
        evidence.STRENGTH: strength,
        evidence.ASKED: lambda code: strength(code) * bool(code & document.ASKED),
        evidence.FIRST_HAND: lambda code: bool(code & document.FIRST_HAND),
    }
    assert len(found.prose) == 8
    for key, planes in found.prose.items():
        for plane, share in shares.items():
            plain = sum(weight * share(codes[key]) for weight, codes in terms)
            assert abs((planes & plane).bit_count() - plain / found.unit) <= 1.2 * count


@pytest.mark.parametrize("seed", range(10))
def test_the_contenders_hold_the_keys_with_the_most_bits(seed):
    chance = random.Random(seed)
    matches = [
        Match(str(n), 1, [key << CODE_BITS | chance.randint(0, CODE_MASK) for key in keys], (), [])
        for n, size in enumerate([20, 150, 400, 1600, 2000, 5000])
        if (keys := sorted(chance.sample(range(10, 9000), size)))
    ]
    found, count = evidence.gather(QUESTION, matches, 72, alone=True), evidence.seed_count(72)
    assert len(found.contenders) < len(found.prose) / 2
    every_weight = sorted(map(int.bit_count, found.prose.values()))
    weights = sorted(evidence.heaviest(found.contenders, count).values())
    assert weights[-count:] == every_weight[-count:]


def test_the_fitted_file_has_a_number_for_each_signal_and_voice_and_nothing_else():
    table, of_words = weights.table(), signals.FORM_SIGNALS + signals.MATCH_SIGNALS
    assert {part: tuple(rows) for part, rows in table.items()} == {
        "words": of_words,
        "meaning": of_words + closeness.MEANING_SIGNALS,
        "gate": turn_model.TURN_SIGNALS,
    }
    rows = [*table["words"].values(), *table["meaning"].values()]
    assert {tuple(map(type, row)) for row in rows} == {(float,) * len(signals.VOICES)}
