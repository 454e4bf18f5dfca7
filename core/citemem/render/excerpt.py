"""The part of a long message that answers a query."""

from bisect import bisect_left
from collections.abc import Set
from itertools import accumulate

from citemem.index.terms import chunk_terms, unaccented
from citemem.text.measure import head, one_line, size

_PIECE = 12
"""Text without spaces is weighed in pieces of this many characters."""
_STRETCH = 1500
_MOST_WANTED = 40


def excerpt(text: str, wanted: Set[str], limit: int) -> str:
    """At most `limit` bytes on one line, around the most of the `wanted` terms."""
    text = one_line(text if len(text) <= 2 * _STRETCH else _likeliest(text, wanted))
    if size(text) <= limit:
        return text
    pieces = _pieces(text, limit)
    room = limit - size("……")
    starts = [0, *accumulate(map(len if text.isascii() else size, pieces))]
    matches = [
        (starts[place], [term for term in found if term in wanted])
        for place, piece in enumerate(pieces)
        if not wanted.isdisjoint(found := chunk_terms(piece.rstrip()))
    ]
    best, most, end = 0, 0, 0
    for place, (start, _) in enumerate(matches):
        while end < len(matches) and matches[end][0] <= start + room * 2 // 3:
            end += 1
        if (count := len(set[str]().union(*[found for _, found in matches[place:end]]))) > most:
            best, most = start, count
    # A little of what leads up to the match, or more if the text ends soon after it.
    first = bisect_left(starts, min(best - room // 4, starts[-1] - room))
    rest = "".join(pieces[first : first + room]).rstrip()
    shown = head(rest, room)
    return "…" * (first > 0) + shown + "…" * (shown != rest)


def _pieces(text: str, limit: int) -> list[str]:
    """Words with their spaces, and long ones in parts, so that an excerpt can start inside one."""
    pieces = []
    for word in text.split(" "):
        step = max(limit // 2, 1) if word.isascii() else _PIECE
        if len(word) <= step:
            pieces.append(word + " ")
        else:
            pieces += [word[at : at + step] for at in range(0, len(word), step)]
            pieces[-1] += " "
    return pieces


def _likeliest(text: str, wanted: Set[str]) -> str:
    """The stretch of a long text to look at closely, found by plain substrings."""
    longest = sorted(wanted, key=lambda term: (-len(term), term))[:_MOST_WANTED]
    # A stem's last letter may not be the word's, as in "happi".
    roots = [term[:-1] if len(term) > 4 else term for term in longest]

    def holds(start: int) -> int:
        stretch = unaccented(text[start : start + _STRETCH + 200]).lower()
        return sum([root in stretch for root in roots])

    start = max(max(range(0, len(text), _STRETCH), key=holds) - 200, 0)
    end = start + _STRETCH + 900
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
