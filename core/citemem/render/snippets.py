"""A hit in few words, for a list that a person reads."""

from citemem.index.related_words import terms_to_show
from citemem.model.entry import Hit
from citemem.render.excerpt import excerpt
from citemem.render.hits import entry_line, message_line


def snippet(text: str, query: str = "", max_bytes: int = 240) -> str:
    """The part of a text that best answers the query, on one line. With no query, its start."""
    return excerpt(text, terms_to_show(query, text), max_bytes)


def hit_line(hit: Hit, query: str = "", max_bytes: int = 240) -> str:
    """An entry's id and heading, or a message's ref, date, speaker and snippet."""
    if hit.kind == "message":
        return message_line(hit, snippet(hit.text, query, max_bytes))
    return entry_line(hit)
