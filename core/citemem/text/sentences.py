"""Where sentences begin and end, in any script."""

import re

Span = tuple[int, int]

_CLOSERS = "\"'”’»)\\]）」』*_`"
_END = re.compile(
    rf"[.!?…]{{1,9}}[{_CLOSERS}]{{0,9}}(?=\s)"  # needs a space after it, unlike "a.example"
    rf"|[。！？।؟]{{1,9}}[{_CLOSERS}]{{0,9}}"
    r"|(?<=[^\x00-\u2e7f])[!?]{1,9}"  # ASCII marks in a script without spaces
    r"|[.!?](?=[\u3040-\u9fff])"  # or before one
    r"|\n"
)
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’./-])(?:[A-HJ-Z]|(?i:mr|mrs|ms|dr|prof|st|apt|vs|approx|e\.g|i\.e|z\.b|bzw|nr))"
    r"|(?:^|\n) {0,8}\d{1,3})\.$"
)
"""A full stop that ends no sentence: after an initial, a title or a list item's number."""


def sentences(text: str) -> list[Span]:
    """The span of each sentence, without the white space around it. A line break ends one too."""
    ends = [match.end() for match in _END.finditer(text) if not _abbreviates(text, match)]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(stripped)))
    return spans


def covering(text: str, span: Span) -> list[Span]:
    """The sentences that a span of the text lies in."""
    return [sentence for sentence in sentences(text) if overlap(sentence, span)]


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _abbreviates(text: str, end: re.Match[str]) -> bool:
    return end[0] == "." and bool(_ABBREVIATION.search(text, max(end.start() - 12, 0), end.end()))
