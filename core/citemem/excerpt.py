"""The part of a long message that answers a query."""

from collections.abc import Set

from citemem.retrievers.terms import content_terms
from citemem.text import head, one_line, size

_PIECE = 12
"""Text without spaces is weighed in pieces of this many characters."""


def excerpt(text: str, wanted: Set[str], limit: int) -> str:
    """At most `limit` bytes on one line, around the most of the `wanted` terms."""
    text = one_line(text)
    if size(text) <= limit:
        return text
    pieces = [
        word[at : at + step] + " " * (at + step >= len(word))
        for word in text.split(" ")
        for step in [limit // 2 if word.isascii() else _PIECE]
        for at in range(0, len(word), step)
    ]
    room, sizes = limit - size("……"), list(map(size, pieces))
    matches = [
        (n, found) for n, piece in enumerate(pieces) if (found := content_terms(piece) & wanted)
    ]
    best, most = 0, 0
    for position, (first, _) in enumerate(matches[:200]):
        near = [
            found
            for n, found in matches[position : position + 20]
            if sum(sizes[first : min(n + 1, first + room)]) <= room * 3 // 4
        ]
        if (count := len(set[str]().union(*near))) > most:
            best, most = first, count
    lead = max(room // 4, room - sum(sizes[best : best + room]))
    while best and sizes[best - 1] <= lead:
        best, lead = best - 1, lead - sizes[best - 1]
    rest = "".join(pieces[best : best + room]).rstrip()
    shown = head(rest, room)
    return "…" * (best > 0) + shown + "…" * (shown != rest)
