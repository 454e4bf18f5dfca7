"""What every store's index holds for an entry or a message."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from citemem.model import digest
from citemem.retrievers.terms import STOP_TERMS, content_terms, keyword_term, terms

if TYPE_CHECKING:
    from citemem.model import Hit

_TOOL_END = 2000


class Document(NamedTuple):
    terms: dict[str, int]
    """Each term, with a code of `CODE_BITS` for how the text uses it. No term holds a NUL."""
    labels: tuple[str, ...]
    """What `Index.tally` counts: the kind, and `@` before each term of the speaker's name."""
    at: int
    """Microseconds since 1970."""
    origin: int
    """A 56-bit hash of the session or entry, which breaks ties however keys were given out."""
    shape: int
    """Up to 31 bits on the text as a whole."""
    speaker: str
    """The terms of the speaker's name, with spaces between."""


def searched_text(hit: Hit) -> str:
    """All of an entry's text, and a message's, except the middle of long tool output."""
    if hit.kind != "message":
        name = hit.id if hit.kind == "note" else ""
        fields = (name, hit.title, hit.description, *hit.keywords, *hit.tags, hit.text)
        return "\n".join(filter(None, fields))
    if hit.role == "tool" and len(hit.text) > 2 * _TOOL_END:
        return f"{hit.text[:_TOOL_END]}\n{hit.text[-_TOOL_END:]}"
    return hit.text


def document(hit: Hit) -> Document:
    counts = Counter(terms(searched_text(hit)))
    codes = {term: min(count, 3) for term, count in counts.items() if term not in STOP_TERMS}
    if hit.kind == "message":
        at, origin, names = hit.at, hit.session, sorted(content_terms(hit.name or ""))
    else:
        at, origin, names = hit.as_of, hit.key, []
        codes.update(dict.fromkeys(map(keyword_term, [*hit.keywords, *hit.tags]), 1))
    labels = (hit.kind, *("@" + name for name in names))
    when = round(at.timestamp() * 1e6)
    return Document(codes, labels, when, int(digest(origin, size=7), 16), 0, " ".join(names))
