"""The first stage: where the query's terms come together, found without reading every posting."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING

from citemem.index.keys import CODE_BITS, SEQ_BITS

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from citemem.protocols.index import Index

_BUDGET = 450
"""Postings that may bring in new cells. Commoner terms only add to the cells already found."""
_FAINT = 0.2
"""A common term with less than this share of the greatest weight is not worth following."""
_PROBE_COST = 8
"""How many postings can be read in the time of one binary search."""

Run = tuple[float, "Sequence[int]"]
"""A term's weight and postings."""


def shortlist(
    runs: Iterable[Run], bits: int, wanted: int, index: Index, effort: float = 1
) -> list[int]:
    """About `wanted` cells with the most weight, where a cell is `key >> bits`."""
    shift, budget = bits + CODE_BITS, _BUDGET * effort**2 + 4 * wanted
    ordered = sorted([run for run in runs if run[1]], key=lambda run: len(run[1]))
    scores: dict[int, float] = {}
    heaviest = max([weight for weight, _ in ordered], default=0)
    for weight, run in ordered:
        budget -= len(run)
        if budget >= 0 or len(scores) < wanted:
            added = dict.fromkeys([posting >> shift for posting in run], weight)
            for cell in added.keys() & scores.keys():
                added[cell] += scores[cell]
            scores.update(added)
        elif weight > _FAINT * heaviest:
            scores = _leading(scores, 2 * wanted)
            for cell in _present(scores, run, shift):
                scores[cell] += weight
    scores = _leading(scores, wanted)
    if len(scores) <= wanted + wanted // 2:
        return list(scores)
    least = min(scores.values())
    sure = [cell for cell, score in scores.items() if score > least]
    if len(sure) >= wanted * 2 // 3:
        return sure
    tied = {cell for cell, score in scores.items() if score == least}
    latest = index.latest(_keys_in(tied, ordered, bits), wanted - len(sure))
    return sure + [key >> bits for key in latest]


def _leading(scores: dict[int, float], count: int) -> dict[int, float]:
    """The best `count`, with all that tie with the last, since keys are in no meaningful order."""
    if len(scores) <= count:
        return scores
    ordered = sorted(scores.values())
    least = ordered[-count]
    if least == ordered[0]:
        return scores
    return {cell: score for cell, score in scores.items() if score >= least}


def _present(cells: Collection[int], run: Sequence[int], shift: int) -> Iterable[int]:
    if len(cells) * _PROBE_COST > len(run):
        return set(cells).intersection([posting >> shift for posting in run])
    last = len(run) - 1
    return [
        cell for cell in cells if run[bisect_left(run, cell << shift, 0, last)] >> shift == cell
    ]


def _keys_in(cells: set[int], runs: list[Run], bits: int) -> list[int]:
    """A key that exists in each cell."""
    if bits == SEQ_BITS:
        return [cell << bits for cell in cells]
    shift = bits + CODE_BITS
    keys: list[int] = []
    for _, run in runs:
        last = len(run) - 1
        if len(cells) * _PROBE_COST > len(run):
            postings = [posting for posting in run if posting >> shift in cells]
        else:
            firsts = [run[bisect_left(run, cell << shift, 0, last)] for cell in cells]
            postings = [p for p, cell in zip(firsts, cells, strict=True) if p >> shift == cell]
        first_of = {posting >> shift: posting >> CODE_BITS for posting in reversed(postings)}
        keys += first_of.values()
        if not (cells := cells - first_of.keys()):
            break
    return keys
