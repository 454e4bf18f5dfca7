"""The part of a long message that answers a query."""

from bisect import bisect_left
from itertools import accumulate

from citemem.index.folding import unaccented
from citemem.index.terms import chunk_terms
from citemem.text.measure import head, one_line, size

_UNSPACED_PIECE = 12
"""Text without spaces is split into pieces of this many characters."""
_SECTION = 1500
"""A long text is first narrowed to a section of about this many characters."""
_MOST_TERMS = 40


def excerpt(text: str, wanted: set[str], limit: int) -> str:
    """At most `limit` bytes on one line, from where most of the `wanted` terms come together."""
    text = one_line(text if len(text) <= 2 * _SECTION else _best_section(text, wanted))
    if size(text) <= limit:
        return text
    pieces = _pieces(text, limit)
    room = limit - size("……")
    offsets = [0, *accumulate(map(len if text.isascii() else size, pieces))]
    terms = map(chunk_terms, map(str.rstrip, pieces))
    matches = [
        (offset, wanted.intersection(piece_terms))
        for offset, piece_terms in zip(offsets, terms, strict=False)
        if not wanted.isdisjoint(piece_terms)
    ]
    match_start = _densest(matches, room * 2 // 3)
    # Show a little of what leads up to the match, or more if the text ends soon after it.
    first = bisect_left(offsets, min(match_start - room // 4, offsets[-1] - room))
    rest = "".join(pieces[first : first + room]).rstrip()
    shown = head(rest, room)
    return _with_ellipses(shown, cut_before=first > 0, cut_after=shown != rest)


def _densest(matches: list[tuple[int, set[str]]], width: int) -> int:
    """The offset of the first window of `width` bytes that has the most distinct terms."""
    best_start, most, end = 0, 0, 0
    for first, (start, _) in enumerate(matches):
        while end < len(matches) and matches[end][0] <= start + width:
            end += 1
        count = len({term for _, terms in matches[first:end] for term in terms})
        if count > most:
            best_start, most = start, count
    return best_start


def _pieces(text: str, limit: int) -> list[str]:
    """Words with their spaces, and long ones in parts, so that an excerpt can start inside one."""
    pieces, longest = [], max(limit // 2, 1)
    for word in text.split(" "):
        step = longest if word.isascii() else _UNSPACED_PIECE
        if len(word) <= step:
            pieces.append(word + " ")
        else:
            pieces += [word[at : at + step] for at in range(0, len(word), step)]
            pieces[-1] += " "
    return pieces


def _best_section(text: str, wanted: set[str]) -> str:
    """The section with the most terms. Substrings are compared, as splitting it all is slow."""
    longest = sorted(wanted, key=lambda term: (-len(term), term))[:_MOST_TERMS]
    # A stem's last letter may not be the word's, as in "happi".
    roots = [term[:-1] if len(term) > 4 else term for term in longest]

    def count_roots(start: int) -> int:
        section = unaccented(text[start : start + _SECTION + 200]).lower()
        return sum([root in section for root in roots])

    start = max(max(range(0, len(text), _SECTION), key=count_roots) - 200, 0)
    end = start + _SECTION + 900
    return _with_ellipses(text[start:end], cut_before=start > 0, cut_after=end < len(text))


def _with_ellipses(text: str, *, cut_before: bool, cut_after: bool) -> str:
    return ("…" if cut_before else "") + text + ("…" if cut_after else "")
