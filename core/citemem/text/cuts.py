"""Cutting spans out of a text, and following an offset across the cuts."""

from collections.abc import Iterable, Sequence

Span = tuple[int, int]


def cuts_for(text: str, spans: Iterable[Span]) -> list[Span]:
    """The spans in order, joined where they touch, each with the space that it leaves over."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return [_with_space(text, start, end) for start, end in joined]


def cut(text: str, cuts: Sequence[Span]) -> str:
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def without(text: str, spans: Iterable[Span]) -> str:
    return cut(text, cuts_for(text, spans))


def after_cuts(span: Span, cuts: Sequence[Span]) -> Span:
    """Where a span of the whole text stands in the cut one. It is empty if all of it was cut."""
    first, last = (
        offset - sum(min(end, offset) - start for start, end in cuts if start < offset)
        for offset in span
    )
    return first, last


def before_cuts(span: Span, cuts: Sequence[Span]) -> Span:
    """Where a span of the cut text stands in the whole one."""
    first, last = span
    for start, end in cuts:
        if start <= first:
            first += end - start
        if start < last:
            last += end - start
    return first, last


def _with_space(text: str, start: int, end: int) -> Span:
    before, after = start, end
    while before > 0 and text[before - 1].isspace():
        before -= 1
    while after < len(text) and text[after].isspace():
        after += 1
    if before == 0 or after == len(text):
        return before, after
    # Of the two gaps, the one that ends more lines stays.
    keeps_next = text.count("\n", end, after) > text.count("\n", before, start)
    return (before, end) if keeps_next else (start, after)
