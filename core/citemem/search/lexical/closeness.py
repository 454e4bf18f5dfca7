"""What an embedder adds to a ranking: more candidates, and signals of meaning."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from citemem.index.keys import SEQ_BITS
from citemem.search.lexical.candidates import leading

if TYPE_CHECKING:
    from collections.abc import Collection

    from citemem.protocols.index import Index
    from citemem.search.query.analysis import Question
    from citemem.search.semantic.meaning import Closeness

MEANING_SIGNALS = (
    "close",  # its closeness, as a share of the closest text's
    "very_close",  # the square of that
    "near_close",  # the greatest closeness of a candidate within three messages
    "session_close",  # the same within its session
    "contrast",  # its closeness in what tells the candidates apart
    "contrast_before",  # that of the message before, if that is a candidate
    "contrast_after",  # that of the next message
)

_NEAREST = 40
"""How many keys are candidates for their meaning alone."""
_UNRELATED, _CLOSE = 0.08, 0.2
_REACH = 3
_MOST_TIED = 5000
_SCALE, _CONTRAST_SCALE = 3, 2 / 3
"""They give these signals about the range of the others."""


def nearest_keys(
    closeness: Closeness, question: Question, index: Index, limit: int
) -> dict[int, float]:
    """The closest keys, and how close. What the model can still see takes no place among them."""
    wanted = max(_NEAREST, limit)
    asked = wanted + wanted // 4
    while True:
        found = closeness.nearest(question.kinds, asked)
        # Only beyond the last tie is it certain which keys are the closest.
        furthest = _UNRELATED if len(found) < asked else max(min(found.values()), _UNRELATED)
        sure = {
            key: product
            for key, product in found.items()
            if product > furthest and key not in question.skipped
        }
        if len(sure) >= wanted or furthest == _UNRELATED or asked > _MOST_TIED:
            break
        asked *= 8
    nearest = {key: sure[key] for key in leading(sure, wanted, index)}
    if question.dated:
        dated = closeness.of(question.dated)
        nearest |= {key: dated[key] for key in leading(dated, wanted // 2, index)}
    return nearest


def meaning_signals(
    closeness: Closeness, keys: Collection[int], nearest: dict[int, float]
) -> dict[int, tuple[float, ...]]:
    """Each key's `MEANING_SIGNALS`."""
    products, contrasts = closeness.compare(keys)
    # How close the closest text comes depends more on the query than on the texts.
    scale = _SCALE / max([_CLOSE, *nearest.values()])
    # This stands in for a text that has no vector yet.
    usual = sorted(products.values())[len(products) // 2] if products else 0
    furthest = min(nearest.values(), default=0)
    by_session = {key >> SEQ_BITS: nearest[key] for key in sorted(nearest, key=nearest.__getitem__)}
    nearby = _greatest_nearby({key: products.get(key, usual) for key in sorted(keys)})
    signals: dict[int, tuple[float, ...]] = {}
    for key in keys:
        own = scale * products.get(key, usual)
        signals[key] = (
            own,
            own * abs(own) / _SCALE,
            scale * nearby[key],
            scale * by_session.get(key >> SEQ_BITS, furthest),
            _CONTRAST_SCALE * contrasts.get(key, 0),
            _CONTRAST_SCALE * contrasts.get(key - 1, 0),
            _CONTRAST_SCALE * contrasts.get(key + 1, 0),
        )
    return signals


def _greatest_nearby(values: dict[int, float]) -> dict[int, float]:
    """For each of these ascending keys, the greatest value of a key within `_REACH` of it."""
    keys, in_order = list(values), list(values.values())
    return {
        key: max(in_order[bisect_left(keys, key - _REACH) : bisect_right(keys, key + _REACH)])
        for key in keys
    }
