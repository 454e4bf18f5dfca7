"""The second stage: what the query's terms say for each entry and message near the shortlist."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING

from citemem.index.document import ALIKE
from citemem.index.keys import CODE_BITS, SEQ_BITS
from citemem.search.lexical import neighbours
from citemem.search.lexical.candidates import Run, shortlist

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from citemem.protocols.index import Index
    from citemem.search.lexical.weights import Weights
    from citemem.search.query.analysis import Question

_CELL_BITS = 2
"""Messages are shortlisted in fours, so that terms in neighbouring turns can meet."""
_CODE = (1 << CODE_BITS) - 1
_EXACT = 10.0
"""For an entry's exact keyword: more than anything else can give."""


def gather(
    question: Question,
    index: Index,
    weights: Weights,
    wanted: int,
    also: Collection[int] | None = None,
) -> dict[int, float]:
    """Scores for several times the `wanted` number of keys.

    Given `also`, the passages around those keys are scored too, and every key in a passage is.
    """
    if question.lookup:
        weights = weights._replace(before=0, after=0)
    runs = [(match.weight, match.messages) for match in question.matches if match.messages]
    # In a larger store more passages match by chance, so more have to be looked at.
    effort = min(max(question.size / 10_000, 1) ** 0.45, 4)
    cells = shortlist(runs, _CELL_BITS, wanted + round(5 + 15 * (effort - 1)), index, effort)
    if question.dated:
        cells += shortlist(_within(question.dated, runs), _CELL_BITS, wanted // 2, index)
    seeds = [cell << _CELL_BITS for cell in cells] + [k for k in also or () if not is_entry(k)]
    # Some of them will not exist, lying past the end of a short session.
    keep = 6 * wanted * (8 if question.dated or question.skipped else 1)
    scores = (
        neighbours.scores(runs, seeds, weights, keep if also is None else None) if seeds else {}
    )
    if question.keywords or any(match.entries for match in question.matches):
        scores.update(_of_entries(question, index, weights, wanted, filter(is_entry, also or ())))
    return scores


def pool(question: Question, wanted: int) -> int:
    """How many keys to look at closely. Many of them are by a speaker other than the one named."""
    return wanted * (6 if question.speakers else 3)


def held(question: Question, keys: Collection[int], *, alike: bool = False) -> dict[int, int]:
    """For each key, a bit for each of the question's matches that its own text holds."""
    bits = dict.fromkeys(keys, 0)
    entries = list(filter(is_entry, keys))
    messages = bits.keys() - entries
    for place, match in enumerate(question.matches):
        for key, code in _codes(match.messages, messages) + _codes(match.entries, entries):
            if alike or code != ALIKE:
                bits[key] |= 1 << place
    return bits


def is_entry(key: int) -> bool:
    return not key & (1 << SEQ_BITS) - 1


def _codes(run: Sequence[int], keys: Collection[int]) -> list[tuple[int, int]]:
    """Those keys that have a posting, each with its greatest code."""
    if len(run) < 4 * len(keys):
        wanted = set(keys)
        return list({p >> CODE_BITS: p & _CODE for p in run if p >> CODE_BITS in wanted}.items())
    return [
        (key, posting & _CODE)
        for key in keys
        if (posting := run[bisect_left(run, key + 1 << CODE_BITS) - 1]) >> CODE_BITS == key
    ]


def _within(keys: Sequence[int], runs: list[Run]) -> list[Run]:
    """The postings of the passages that hold these keys, which the rest would crowd out."""
    shift = neighbours.BITS + CODE_BITS
    places = sorted({key >> neighbours.BITS for key in keys})
    narrowed: list[Run] = []
    for weight, run in runs:
        ends = [(bisect_left(run, at << shift), bisect_left(run, at + 1 << shift)) for at in places]
        narrowed.append((weight, [posting for start, end in ends for posting in run[start:end]]))
    return narrowed


def _of_entries(
    question: Question, index: Index, weights: Weights, wanted: int, also: Iterable[int]
) -> dict[int, float]:
    runs = [(match.weight, match.entries) for match in question.matches if match.entries]
    exact = [(_EXACT, run) for run in question.keywords]
    cells = shortlist(runs, SEQ_BITS, 2 * wanted, index)
    if exact:
        cells += shortlist(exact + runs, SEQ_BITS, wanted, index)
    keys = {cell << SEQ_BITS for cell in cells}.union(also)
    worth = [
        strength / (strength + weights.saturation) + weights.passage / 2
        for strength in neighbours.strengths(weights)
    ]
    scores: dict[int, float] = {}
    for weight, run in runs + exact:
        for key, code in _codes(run, keys):
            scores[key] = scores.get(key, 0) + weight * worth[code]
    return scores
