"""What every store's index holds for an entry or a message."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from citemem import clock
from citemem.index import word_lists
from citemem.index.terms import STOP_TERMS, content_terms, is_character, keyword_term, terms
from citemem.index.word_forms import vocabulary_terms
from citemem.model.entry import Entry, Hit
from citemem.model.ids import digest

if TYPE_CHECKING:
    from citemem.model.message import Message

# Codes: how a text uses a term. `ALIKE` is never stored; a search gives it to similar terms.
ALIKE, BURIED, PASSING, STATED, ASKED, RAISED, BRIEF = range(7)
"""`BURIED` and `PASSING` are mentions in long texts. `RAISED` is both stated and asked about.
`BRIEF` is stated in a short message between named people, whose thoughts run over many."""

# A shape is these flags, and above them the bit length of the number of terms.
FROM_USER, FROM_TOOL, ENTRY, ASKS, PERSONAL, TIMED, NUMBERED, NAMING, CHANGING = (
    1 << bit for bit in range(9)
)
FLAG_BITS = 9

_TOOL_END = 2000
_SHORT, _LONG, _VERY_LONG = 24, 100, 300
_SENTENCE_END = re.compile(r"(?<=[.!?\n])\s|(?<=[。！？])")
_OPENS_QUESTION = re.compile(r"(?i)(?:wh?at|where|when|who|which|why|how)'?s?\b[^.!\n]{0,60}$")
_NAME = re.compile(r" [a-z]+ [\"“]?[A-Z][a-z]|[《「]")
"""A capital within a sentence, but not after its first word, as in "Hi Ada"."""
_DIGIT = re.compile(r"\d")
_QUESTION_ENDS = ("?", "？", "吗", "呢")
_ROLES = {"user": FROM_USER, "assistant": 0, "tool": FROM_TOOL}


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
        return f"{_heading(hit)}\n{hit.text}".strip()
    if hit.role == "tool" and len(hit.text) > 2 * _TOOL_END:
        return f"{hit.text[:_TOOL_END]}\n{hit.text[-_TOOL_END:]}"
    return hit.text


def document(hit: Hit) -> Document:
    text = searched_text(hit)
    said = terms(text)
    codes = _codes(said, named=hit.kind == "message" and hit.role != "tool" and bool(hit.name))
    shape = _shape(text, codes) | len(said).bit_length() << FLAG_BITS
    # Stop words are kept where they are all there is, and in entries, which are few.
    if hit.kind == "message" and not STOP_TERMS.issuperset(codes):
        for term in STOP_TERMS.intersection(codes):
            del codes[term]
    codes.update(dict.fromkeys(vocabulary_terms(text), STATED))
    if hit.kind == "message":
        return _of_message(hit, codes, shape)
    codes.update(dict.fromkeys(terms(_heading(hit)), STATED))
    codes.update(dict.fromkeys(map(keyword_term, [*hit.keywords, *hit.tags]), STATED))
    return Document(
        codes, (hit.kind,), clock.micros(hit.as_of), _origin(hit.key), shape | ENTRY, ""
    )


def _heading(entry: Entry) -> str:
    name = entry.id if entry.kind == "note" else ""
    return " ".join(
        filter(
            None,
            (name, entry.title, entry.description, entry.wording, *entry.keywords, *entry.tags),
        )
    )


def _codes(said: list[str], *, named: bool) -> dict[str, int]:
    if len(said) <= _LONG:
        return dict.fromkeys(said, BRIEF if named and len(said) <= _SHORT else STATED)
    once = PASSING if len(said) <= _VERY_LONG else BURIED
    return {term: once + (count > 1) for term, count in Counter(said).items()}


def _shape(text: str, found: dict[str, int]) -> int:
    distinct = set(found)
    return (
        (not word_lists.FIRST_PERSON.isdisjoint(distinct)) * PERSONAL
        | (not word_lists.TIME.isdisjoint(distinct)) * TIMED
        | (not word_lists.CHANGE.isdisjoint(distinct)) * CHANGING
        | bool(not word_lists.AMOUNT.isdisjoint(distinct) or _DIGIT.search(text)) * NUMBERED
        | bool(_NAME.search(text)) * NAMING
    )


def _of_message(message: Message, codes: dict[str, int], shape: int) -> Document:
    shape |= _ROLES[message.role]
    # A tool's name is no speaker's, and its question marks ask nothing.
    speaker, labels = _speaker(None if message.role == "tool" else message.name)
    if message.role != "tool" and _mark_questions(message.text.rstrip(), codes):
        shape |= ASKS
    at = clock.micros(message.at)
    return Document(codes, labels, at, _origin(message.session), shape, speaker)


def _mark_questions(text: str, codes: dict[str, int]) -> bool:
    """Recodes the terms that the text asks about, and tells whether it ends by asking."""
    if "?" in text or "？" in text:
        sentences = _SENTENCE_END.split(text)
        asked = " ".join([each for each in sentences if each.endswith(_QUESTION_ENDS)])
        stated = " ".join([each for each in sentences if not each.endswith(_QUESTION_ENDS)])
    elif text.endswith(_QUESTION_ENDS) or _OPENS_QUESTION.match(text):
        asked, stated = text, ""
    else:
        return False
    if in_question := codes.keys() & terms(asked):
        codes.update(dict.fromkeys(in_question, ASKED))
        codes.update(dict.fromkeys(in_question.intersection(terms(stated)), RAISED))
    return not stated or text.endswith(_QUESTION_ENDS)


@lru_cache(maxsize=256)
def _speaker(name: str | None) -> tuple[str, tuple[str, ...]]:
    names = sorted(term for term in content_terms(name or "") if not is_character(term))
    return " ".join(names), ("message", *("@" + term for term in names))


@lru_cache(maxsize=256)
def _origin(name: str) -> int:
    return int(digest(name, size=7), 16)
