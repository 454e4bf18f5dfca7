"""Splitting a text into runs to highlight. Templates turn the runs into HTML, and escape them."""

import re
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from itertools import groupby, islice, pairwise, takewhile
from typing import Literal, NamedTuple

from citemem.kit import content_terms

Style = Literal["", "mark", "ins", "del", "gap", "superseded", "forgotten"]
Span = tuple[int, int]
_WORD = re.compile(r"[0-9A-Za-z\u00c0-\u0dff\u1e00-\u1fff]+|\s+|.", re.DOTALL)
"""In scripts without spaces, each character stands alone."""
_MOST_PAIRS = 1_000_000
"""Comparing is quadratic, so past this a changed block is shown as replaced whole."""
_UNCHANGED = 240
_BETWEEN_BYTES = 5
_MOST_MARKS = 100
_NEAR = 160
"""A query's words stand together if they are within so many characters."""
_LEAD, _LEAD_LINES = 240, 4
"""So little is kept before a mark that the mark is on the screen with its message's top."""
_SLACK = 40
"""Less than this is not worth cutting."""


class Run(NamedTuple):
    text: str
    style: Style = ""
    is_focus: bool = False
    """Whether it is the mark that a link leads to."""


class Stretch(NamedTuple):
    """A part of a text that has a style. One that was forgotten is empty."""

    start: int
    end: int
    style: Style


def matches(text: str, wanted: Set[str]) -> list[Run]:
    """The words that share a term with a query are marked."""
    found = _joined(_matching_words(text, wanted))
    return styled(text, [Stretch(*span, "mark") for span in found], (0, len(text)))


def places(text: str, query: str, wanted: Set[str]) -> list[Span]:
    """Where the text has the query as typed, or else its terms. The densest place comes first."""
    exact = re.finditer(rf"(?<![0-9a-z]){re.escape(query)}(?![0-9a-z])", text, re.IGNORECASE)
    if found := [each.span() for each in islice(exact, _MOST_MARKS)]:
        return found
    words = _matching_words(text, wanted)

    def variety(first: int) -> int:
        near = takewhile(lambda word: word[0] < words[first][0] + _NEAR, words[first : first + 20])
        return len({text[slice(*word)].casefold() for word in near})

    best = words[max(range(len(words)), key=variety)][0] if words else 0
    found = sorted(_joined(words), key=lambda span: (span[1] <= best, abs(span[0] - best)))
    return found[:_MOST_MARKS] or occurrences(text, query.split())


def occurrences(text: str, words: Sequence[str]) -> list[Span]:
    """Where the text has any of these, even inside a longer word."""
    found = re.finditer("|".join(map(re.escape, words)), text, re.IGNORECASE) if words else ()
    return [each.span() for each in islice(found, _MOST_MARKS)]


def around(text: str, focus: Span, characters: int, lines: int) -> Span:
    """What to keep of a long text: the focus, a little before it, and what there is room for."""
    if len(text) <= characters // 2 and text.count("\n") <= lines // 4:
        return 0, len(text)
    start, end = focus
    before = "".join(text[max(start - _LEAD, 0) : start].splitlines(keepends=True)[-_LEAD_LINES:])
    after = "".join(text[end : end + characters - len(before)].splitlines(keepends=True)[:lines])
    first, last = start - len(before), end + len(after)
    return first if first > _SLACK else 0, last if len(text) - last > _SLACK else len(text)


def styled(text: str, stretches: Sequence[Stretch], kept: Span, focus: int = -1) -> list[Run]:
    """The kept part of a text. Where two stretches overlap, the later one's style holds."""
    first, last = kept
    inside = [each for each in stretches if each.end >= first and each.start <= last]
    edges = {min(max(at, first), last) for each in inside for at in (each.start, each.end)}
    forgotten = {each.start for each in inside if each.style == "forgotten"}
    runs = [_gap(first)]
    for start, end in pairwise([*sorted({first, last, *edges}), last]):
        if start in forgotten:
            runs.append(Run("forgotten", "forgotten"))
        over = (each.style for each in reversed(inside) if each.start <= start < each.end)
        style: Style = next(over, "")
        runs.append(Run(text[start:end], style, style == "mark" and start == focus))
    return [run for run in [*runs, _gap(len(text) - last)] if run.text]


def _matching_words(text: str, wanted: Set[str]) -> list[Span]:
    if not wanted:
        return []
    words = {word for word in set(_WORD.findall(text)) if content_terms(word) & wanted}
    return [each.span() for each in _WORD.finditer(text) if each[0] in words] if words else []


def _joined(spans: Sequence[Span]) -> list[Span]:
    """Those that touch are one, as the characters of a Chinese word are."""
    joined: list[Span] = []
    for start, end in spans:
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined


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
