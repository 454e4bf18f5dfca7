"""Splitting a text into runs to highlight. Templates turn the runs into HTML, and escape them."""

import re
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from citemem.kit import content_terms

Style = Literal["", "mark", "ins", "del", "gap"]
_WORD = re.compile(r"[0-9A-Za-z\u00c0-\u0dff]+|\s+|.", re.DOTALL)
"""In scripts without spaces, each character stands alone."""
_MOST_PAIRS = 1_000_000
"""Comparing is quadratic, so past this a changed block is shown as replaced whole."""
_UNCHANGED = 240
_BETWEEN_BYTES = 5


class Run(NamedTuple):
    text: str
    style: Style = ""


def matches(text: str, wanted: Set[str]) -> list[Run]:
    """The words that share a term with a query are marked."""
    words = groupby(_WORD.findall(text), lambda word: bool(wanted and content_terms(word) & wanted))
    return [Run("".join(run), "mark" if found else "") for found, run in words]


def quoted(text: str, quote: tuple[int, int] | None, limit: int | None) -> list[Run]:
    """The quote is marked and whole. Around it, about `limit` characters are kept."""
    start, end = quote or (0, 0)
    first = 0 if limit is None or len(text) <= limit else max(start - limit // 2, 0)
    last = len(text) if limit is None else end + limit - (start - first)
    runs = [
        _gap(first),
        Run(text[first:start]),
        Run(text[start:end], "mark"),
        Run(text[end:last]),
        _gap(len(text) - last),
    ]
    return [run for run in runs if run.text]


def difference(old: str, new: str) -> list[Run]:
    """By line, then by word within the lines that changed. Long unchanged runs are shortened."""
    runs: list[Run] = []
    lines = list(_blocks(old.splitlines(keepends=True), new.splitlines(keepends=True), _MOST_PAIRS))
    share = _MOST_PAIRS // max(sum(before != after for before, after in lines), 1)
    for before, after in lines:
        if before == after:
            runs.append(Run(before))
            continue
        for gone, come in _phrases(_blocks(_WORD.findall(before), _WORD.findall(after), share)):
            runs += [Run(gone)] if gone == come else [Run(gone, "del"), Run(come, "ins")]
    return [part for run in runs if run.text for part in _shortened(run)]


def _blocks(old: Sequence[str], new: Sequence[str], most_pairs: int) -> Iterator[tuple[str, str]]:
    """Pairs that make up the two texts, each either equal or a change."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    one, other = old[start : len(old) - end], new[start : len(new) - end]
    yield ("".join(old[:start]),) * 2
    if len(one) * len(other) > most_pairs:
        yield "".join(one), "".join(other)
    else:
        for _, a, b, c, d in SequenceMatcher(None, one, other).get_opcodes():
            yield "".join(one[a:b]), "".join(other[c:d])
    yield ("".join(old[len(old) - end :]),) * 2


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (n for n, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _phrases(blocks: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Changes with only a space or a short word between them read better as one."""
    pairs = [pair for pair in blocks if any(pair)]

    def joins(place: int) -> bool:
        gone, come = pairs[place]
        return gone != come or (0 < place < len(pairs) - 1 and len(gone.encode()) <= _BETWEEN_BYTES)

    for _, places in groupby(range(len(pairs)), joins):
        gone, come = zip(*(pairs[place] for place in places), strict=True)
        yield "".join(gone), "".join(come)


def _shortened(run: Run) -> list[Run]:
    spare = len(run.text) - 2 * _UNCHANGED
    if run.style or spare < _UNCHANGED:
        return [run]
    return [Run(run.text[:_UNCHANGED]), _gap(spare), Run(run.text[-_UNCHANGED:])]


def _gap(characters: int) -> Run:
    return Run(f"… {characters:,} characters …" if characters > 0 else "", "gap")
