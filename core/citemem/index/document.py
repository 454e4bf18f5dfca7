"""What every store's index holds for an entry or a message.

A message has *prose*, which a person or the assistant wrote, and *traffic*: tool calls and their
output. Their terms are kept apart, since a coding session has many times more of the second.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from math import log2
from typing import TYPE_CHECKING, NamedTuple

from citemem import clock
from citemem.index import word_lists
from citemem.index.filters import filter_terms
from citemem.index.terms import (
    STOP_TERMS,
    content_terms,
    is_character,
    is_pair,
    terms,
)
from citemem.index.word_forms import vocabulary_terms
from citemem.index.wording import wording_of, wording_term
from citemem.model.entry import Entry, Hit
from citemem.model.ids import digest

if TYPE_CHECKING:
    from citemem.model.message import Message

# A code says how a text uses a term: its low bits are a strength, and the others are flags.
STRONGEST = 7
"""Strength rises with the term's count and falls with the text's length, as in BM25."""
ASKED, FIRST_HAND = 8, 16
"""The term is in a question; in a user's message or an entry."""

# A shape describes the whole text: these flags, and above them its length in half octaves.
FROM_USER, FROM_TOOL, CALLS, ENTRY = 1, 2, 4, 8
ASKS, BARE_QUESTION = 16, 32
"""It ends in a question; it is nothing but a short one."""
TIMED, NUMBERED, NAMING, EXPLAINS, CHANGING, PERSONAL = (64 << bit for bit in range(6))
"""It has a time; a number; a name; a word such as "because"; such as "now"; such as "I"."""
PREFERS, INSTRUCTS = 1 << 12, 1 << 13
"""It opens with a word such as "prefer"; it is a user's short order, such as "Always do so"."""
FLAG_BITS = 14

INSTRUCTION_TERM, PREFERENCE_TERM = "#instruction", "#preference"
"""A user's messages have these terms if they have the flag `INSTRUCTS`; `PREFERS`."""
TRAFFIC_LABEL, PROSE_LABEL, ASSISTANT_LABEL = "+traffic", "+prose", "+assistant"

_OPENING_TERMS = 60
_SHORT_QUESTION = 10
_USUAL_LENGTH = 40
_CALL = "[calls "
_SENTENCE_END = re.compile(r"(?<=[.!?\n])\s|(?<=[。！？])")
_OPENS_QUESTION = re.compile(r"(?i)(?:wh?at|where|when|who|which|why|how)'?s?\b[^.!\n]{0,60}$")
_INSTRUCTION_CHARS = 300
_INSTRUCTION = re.compile(
    r"(?i)(?:^|[.!] |please |also,? )(?:always|never|whenever|do not|don't ever) \w"
    r"|from now on|going forward|以后|今后|每次都|永远不|千万别"
)
_NAME = re.compile(r" [a-z]+ [\"“]?[A-Z][a-z]|[《「]")
"""A capital within a sentence, but not after its first word, as in "Hi Ada"."""
_DIGIT = re.compile(r"\d")
_QUESTION_ENDS = ("?", "？", "吗", "呢")
_ROLES = {"user": FROM_USER, "assistant": 0, "tool": FROM_TOOL}


class Document(NamedTuple):
    terms: dict[str, int]
    """Each term, with a code of `CODE_BITS` for how the text uses it. No term holds a NUL."""
    labels: tuple[str, ...]
    """What `Index.tally` counts: the kind, the `_LABEL`s, and `@` before each term of a name."""
    at: int
    """Microseconds since 1970."""
    origin: int
    """A 56-bit hash of the session or entry, which breaks ties however keys were given out."""
    shape: int
    """Up to 31 bits on the text as a whole."""
    speaker: str
    """The terms of the speaker's name, with spaces between."""
    wording: int
    """A 56-bit hash that messages share if they repeat each other."""


def document(hit: Hit) -> Document:
    return _of_message(hit) if hit.kind == "message" else _of_entry(hit)


def searched_text(hit: Hit) -> str:
    """A message's text, or all the text fields of an entry."""
    return hit.text if hit.kind == "message" else f"{_heading(hit)}\n{hit.text}".strip()


def prose_and_traffic(message: Message) -> tuple[str, str]:
    """What the speaker wrote, and the tool calls or output."""
    if message.role == "tool":
        return "", message.text
    if message.role == "user":
        return message.text, ""
    prose, call, rest = f"\n{message.text}".partition(f"\n{_CALL}")
    return prose[1:], (call + rest)[1:]


def length_of(shape: int) -> float:
    """About how many terms of prose a text with this shape has, without stop words."""
    return float(2 ** ((shape >> FLAG_BITS) / 2) - 1)


def traffic_term(term: str) -> str:
    """How the index spells a term that is in tool calls or output."""
    return "$" + term


def keyword_part_term(term: str) -> str:
    """How the index spells a term that is in one of a lesson's keywords."""
    return "%" + term


def _of_entry(entry: Entry) -> Document:
    text = searched_text(entry)
    all_terms = terms(text)
    codes, length = _codes(text, all_terms, FIRST_HAND)
    # Entries are few, so their stop words are kept too.
    codes |= dict.fromkeys(STOP_TERMS.intersection(all_terms), 1 | FIRST_HAND)
    codes |= dict.fromkeys(terms(_heading(entry)), STRONGEST | FIRST_HAND)
    codes |= dict.fromkeys(map(keyword_part_term, content_terms(" ".join(entry.keywords))), 0)
    codes |= dict.fromkeys(filter_terms(entry), STRONGEST)
    codes |= dict.fromkeys(vocabulary_terms(text), 0)
    shape = ENTRY | _shape(text, all_terms, length)
    origin = _origin(entry.key)
    return Document(codes, (entry.kind,), clock.micros(entry.as_of), origin, shape, "", origin)


def _heading(entry: Entry) -> str:
    name = entry.id if entry.kind == "note" else ""
    fields = name, entry.title, entry.description, entry.wording, *entry.keywords, *entry.tags
    return " ".join(filter(None, fields))


def _of_message(message: Message) -> Document:
    prose, traffic = prose_and_traffic(message)
    prose_terms = terms(prose)
    codes, length = _codes(prose, prose_terms, FIRST_HAND if message.role == "user" else 0)
    shape = _ROLES[message.role] | _shape(prose, prose_terms, length)
    if _mark_questions(prose.rstrip(), codes):
        shape |= ASKS
        if length <= _SHORT_QUESTION and all(code & ASKED for code in codes.values()):
            shape |= BARE_QUESTION
    if message.role == "user" and len(prose) <= _INSTRUCTION_CHARS and _INSTRUCTION.search(prose):
        shape |= INSTRUCTS
        codes[INSTRUCTION_TERM] = 0
    elif message.role == "user" and shape & PREFERS:
        codes[PREFERENCE_TERM] = 0
    # A tool's name is no speaker's.
    speaker = _name_terms(None if message.role == "tool" else message.name)
    labels = ["message", *["@" + term for term in speaker]]
    if prose:
        labels.append(PROSE_LABEL)
    if message.role == "assistant":
        labels.append(ASSISTANT_LABEL)
    if traffic:
        labels.append(TRAFFIC_LABEL)
        traffic_codes, _ = _codes(traffic, terms(traffic))
        codes |= {traffic_term(term): code for term, code in traffic_codes.items()}
        if message.role == "assistant":
            shape |= CALLS
    codes |= dict.fromkeys(vocabulary_terms(prose), 0)
    codes |= dict.fromkeys(filter_terms(message), 0)
    wording = wording_of(message)
    codes[wording_term(wording)] = 0
    at, origin = clock.micros(message.at), _origin(message.session)
    return Document(codes, tuple(labels), at, origin, shape, " ".join(speaker), wording)


def _codes(text: str, all_terms: list[str], flags: int = 0) -> tuple[dict[str, int], int]:
    """Each term's code, and the text's length. Stop words count only if they are all there is."""
    kept = [term for term in all_terms if term not in STOP_TERMS] or all_terms
    # A pair of characters takes no room of its own.
    length = len(kept) if text.isascii() else len(kept) - sum(map(is_pair, kept))
    by_count = _strengths(min(length, 4000))
    most = len(by_count) - 1
    codes = {term: by_count[min(count, most)] | flags for term, count in Counter(kept).items()}
    return codes, length


@lru_cache(maxsize=1024)
def _strengths(length: int) -> list[int]:
    """The strength of a term in a text of this length, by how often the text has it."""
    half_way = (1 + max(length, 8) / _USUAL_LENGTH) / 2
    return [max(1, min(round(10 * n / (n + half_way)), STRONGEST)) for n in range(16)]


def _shape(text: str, all_terms: list[str], length: int) -> int:
    distinct = set(all_terms)
    shape = round(2 * log2(1 + length)) << FLAG_BITS
    for flag, words in (
        (PERSONAL, word_lists.FIRST_PERSON),
        (TIMED, word_lists.TIME),
        (NUMBERED, word_lists.AMOUNT),
        (CHANGING, word_lists.CHANGE),
    ):
        if not words.isdisjoint(distinct):
            shape |= flag
    if not word_lists.CAUSE.isdisjoint(all_terms[:_OPENING_TERMS]):
        shape |= EXPLAINS
    if not word_lists.PREFERENCE.isdisjoint(all_terms[:_OPENING_TERMS]):
        shape |= PREFERS
    if _DIGIT.search(text):
        shape |= NUMBERED
    if _NAME.search(text):
        shape |= NAMING
    return shape


def _mark_questions(text: str, codes: dict[str, int]) -> bool:
    """Flags the terms that the text asks about, and tells whether it ends by asking."""
    if "?" in text or "？" in text:
        sentences = _SENTENCE_END.split(text)
        asked = " ".join([each for each in sentences if each.endswith(_QUESTION_ENDS)])
        stated = " ".join([each for each in sentences if not each.endswith(_QUESTION_ENDS)])
    elif text.endswith(_QUESTION_ENDS) or _OPENS_QUESTION.match(text):
        asked, stated = text, ""
    else:
        return False
    for term in codes.keys() & terms(asked):
        codes[term] |= ASKED
    return not stated or text.endswith(_QUESTION_ENDS)


@lru_cache(maxsize=256)
def _name_terms(name: str | None) -> list[str]:
    return sorted(term for term in content_terms(name or "") if not is_character(term))


@lru_cache(maxsize=256)
def _origin(name: str) -> int:
    return int(digest(name, size=7), 16)
