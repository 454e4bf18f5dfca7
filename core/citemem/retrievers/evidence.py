"""The second stage: what the query's terms say for each entry and message near the shortlist.

A message also draws on its neighbours' terms. To spread them at the speed of C, a passage's
scores are the 16-bit lanes of one integer: a posting adds a shifted kernel, and
`bytes.translate` saturates every lane at once.
"""

from __future__ import annotations

import struct
from bisect import bisect_left
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from citemem.retrievers.document import ALIKE
from citemem.retrievers.protocol import CODE_BITS, SEQ_BITS
from citemem.retrievers.shortlist import shortlist

if TYPE_CHECKING:
    from collections.abc import Iterable

    from citemem.retrievers.protocol import Index
    from citemem.retrievers.question import Question
    from citemem.retrievers.weights import Weights

_CELL_BITS = 2
_PASSAGE_BITS = 5
_PASSAGE = 1 << _PASSAGE_BITS
_BEFORE, _AFTER = 2, 4
"""How far a term reaches."""
_MARGIN = _BEFORE + _AFTER
_BYTES = 2 * (_PASSAGE + 2 * _MARGIN)
_LANES = struct.Struct(f"<{2 * _MARGIN}x{_PASSAGE}H{2 * _MARGIN}x")
_UNIT = 24
"""A lane's value for a stated term. All that one term can add to a lane must stay below 256."""
_CODE = (1 << CODE_BITS) - 1
_EXACT = 10.0
"""For an entry's exact keyword: more than anything else can give."""


class Evidence(NamedTuple):
    scores: dict[int, float]
    held: dict[int, int]
    """For each key, a bit for each of the question's matches that its own text holds."""


def gather(
    question: Question, index: Index, weights: Weights, wanted: int, also: Iterable[int] = ()
) -> Evidence:
    """The evidence for a good many more keys than `wanted`, and for those around `also`."""
    evidence = Evidence({}, {})
    if question.keywords or any(match.entries for match in question.matches):
        _of_entries(question, index, weights, wanted, also, evidence)
    runs = [(match.weight, match.messages) for match in question.matches]
    cells = shortlist(runs, _CELL_BITS, 2 * wanted, index)
    if question.dated:
        cells += _dated_cells(question, wanted, index)
    seeds = [cell << _CELL_BITS for cell in cells] + [key for key in also if not is_entry(key)]
    passages = {key + step >> _PASSAGE_BITS for key in seeds for step in (0, 4)}
    _of_passages(question, weights, passages, evidence)
    return evidence


def is_entry(key: int) -> bool:
    return not key & (1 << SEQ_BITS) - 1


def _dated_cells(question: Question, wanted: int, index: Index) -> list[int]:
    """The best cells of the named period, which the whole store's best would crowd out."""
    passages = sorted({key >> _PASSAGE_BITS for key in question.dated})
    shift = _PASSAGE_BITS + CODE_BITS
    runs = []
    for _, weight, run, _ in question.matches:
        ends = [
            (bisect_left(run, at << shift), bisect_left(run, at + 1 << shift)) for at in passages
        ]
        runs.append((weight, [posting for start, end in ends for posting in run[start:end]]))
    return shortlist(runs, _CELL_BITS, wanted, index)


def _of_entries(
    question: Question,
    index: Index,
    weights: Weights,
    wanted: int,
    also: Iterable[int],
    evidence: Evidence,
) -> None:
    runs = [(match.weight, match.entries) for match in question.matches]
    exact = [(_EXACT, run) for run in question.keywords]
    keys = {cell << SEQ_BITS for cell in shortlist(runs, SEQ_BITS, 2 * wanted, index)}
    keys.update(
        cell << SEQ_BITS for cell in shortlist(exact + runs * bool(exact), SEQ_BITS, wanted, index)
    )
    keys.update(filter(is_entry, also))
    values = [s / (s + weights.saturation) + weights.passage / 2 for s in _strengths(weights)]
    scores, held = evidence
    for place, (weight, run) in enumerate(runs + exact):
        last = len(run) - 1
        for key in keys if run else ():
            posting = run[bisect_left(run, key + 1 << CODE_BITS, 1, last + 1) - 1]
            if posting >> CODE_BITS == key:
                scores[key] = scores.get(key, 0) + weight * values[posting & _CODE]
                held[key] = held.get(key, 0) | (posting & _CODE != ALIKE) << place


def _of_passages(
    question: Question, weights: Weights, passages: set[int], evidence: Evidence
) -> None:
    kernels, saturated = _tables(weights)
    matches = [(bit, match) for bit, match in enumerate(question.matches) if match.messages]
    if not matches:
        return
    # The weights are scaled so that their sum, times a byte, fills a lane.
    scale = 256 / sum([match.weight for _, match in matches])
    runs = [
        (1 << bit, match.weight * weights.passage, int(match.weight * scale), match.messages)
        for bit, match in matches
    ]
    unit = 1 / (255 * scale)
    scores, held = evidence
    from_bytes = int.from_bytes
    for passage in passages:
        first = passage << _PASSAGE_BITS
        origin = first - _AFTER
        low, high = origin << CODE_BITS, first + _PASSAGE + _BEFORE << CODE_BITS
        lanes, shared = 0, 0.0
        for bit, presence, weight, run in runs:
            start = bisect_left(run, low)
            if start == len(run) or run[start] >= high:
                continue
            postings = run[start : bisect_left(run, high, start)]
            mass = 0
            for posting in postings:
                key, code = posting >> CODE_BITS, posting & _CODE
                mass += kernels[code] << 16 * (key - origin)
                if code:
                    held[key] = held.get(key, 0) | bit
            lanes += weight * from_bytes(
                mass.to_bytes(_BYTES, "little").translate(saturated), "little"
            )
            shared += presence * len(postings) / (len(postings) + 1)
        for key, lane in enumerate(_LANES.unpack(lanes.to_bytes(_BYTES, "little")), first):
            if lane:
                scores[key] = lane * unit + shared


def _strengths(weights: Weights) -> tuple[float, ...]:
    """What each code is worth to the text itself."""
    return weights.alike, 0.3, 0.6, 1, weights.asked, 1


@lru_cache(maxsize=8)
def _tables(weights: Weights) -> tuple[list[int], bytes]:
    """Each code's kernel, from two messages before to four after, and the saturation of a lane."""
    before, after = weights.before, weights.after
    kernels = []
    reach = (weights.alike, 0.3, 0.6, 1, 1, 1)
    for code, own in enumerate(_strengths(weights)):
        lent = [
            share * reach[code] for share in (before, before, 0, after, after, after / 2, after / 2)
        ]
        lent[_BEFORE] = own
        lent[_BEFORE + 1] += weights.answer * (code >= 4)
        kernels.append(sum(round(_UNIT * share) << 16 * lane for lane, share in enumerate(lent)))
    half = weights.saturation * _UNIT
    return kernels, bytes(round(255 * mass / (mass + half)) for mass in range(256))
