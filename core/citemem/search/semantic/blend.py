"""Adds closeness of meaning to the terms' scores."""

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from citemem.index.keys import SEQ_BITS
from citemem.search.lexical.weights import Weights

_REACH = 3
_UNRELATED = 0.08


def blend(
    by_terms: dict[int, float],
    closeness: dict[int, float],
    wording: float,
    meaning: float,
    weights: Weights,
    keep: int,
) -> dict[int, float]:
    """The best `keep` scores among the keys of `closeness`, each kind of evidence scaled."""
    order = sorted(closeness)
    keys = np.array(order, np.int64)
    own = np.fromiter(map(closeness.__getitem__, order), float, len(order))
    worded = np.fromiter(map(by_terms.get, order, repeat(0)), float, len(order))
    # An entry is its own context, and a missing neighbour is taken to be half as close.
    lone = np.where(keys & (1 << SEQ_BITS) - 1, own / 2, own)
    margin = np.full(_REACH, -1)
    padded_keys, padded = (np.concatenate([margin, each, margin]) for each in (keys, own))

    def near(step: int) -> NDArray[np.float64]:
        window = slice(_REACH + step, _REACH + step + len(keys))
        return np.where(padded_keys[window] == keys + step, padded[window], lone)

    around = {step: near(step) for step in range(-_REACH, _REACH + 1)}
    context = around[-1] + around[-2] + around[1] / 2
    topic = np.max(list(around.values()), axis=0)
    meant = weights.meaning * own + weights.context * context + weights.topic * topic
    kept = (worded > 0) | (topic > _UNRELATED)
    scores = wording * worded + meaning * meant
    if len(scores) > keep:
        kept &= scores >= np.partition(scores, -keep)[-keep]
    return dict(zip(keys[kept].tolist(), scores[kept].tolist(), strict=True))
