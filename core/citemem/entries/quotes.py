"""Finding a model's quote in the messages."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from citemem.entries.citations import cite
from citemem.index.terms import is_unspaced
from citemem.model.citation import Citation
from citemem.model.message import Message

_QUOTATION_MARKS = "'\"`‘’‚‛“”„‟«»‹›´ʼ「」『』＂＇"
_IGNORED = re.compile(f"[\\s{_QUOTATION_MARKS}\u200b\ufeff]+")
_PUNCTUATION = ".,;:!?…。，；：！？、"


class Found(NamedTuple):
    message: Message
    span: tuple[int, int]

    @property
    def citation(self) -> Citation:
        return cite([self.message], self.span)


def find_quote(quote: str, messages: Iterable[Message]) -> Found | None:
    """The first message that holds the quote, whatever its spacing, case and quotation marks."""
    wanted = _squeezed(quote).strip(_PUNCTUATION)
    for message in messages if wanted else ():
        if wanted in _squeezed(message.text) and (span := _span(wanted, message.text)):
            return Found(message, span)
    return None


def _squeezed(text: str) -> str:
    """The text without what a model may change when it copies: spacing, case, quotation marks."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", _IGNORED.sub("", text).casefold()))


def _span(wanted: str, text: str) -> tuple[int, int] | None:
    """Where the squeezed quote stands, in whole words: "like it" is not in "dislike it"."""
    forms = {character: _squeezed(character) for character in set(text)}
    squeezed = "".join(map(forms.__getitem__, text))
    offsets = [offset for offset, character in enumerate(text) for _ in forms[character]]
    at = -1
    while (at := squeezed.find(wanted, at + 1)) >= 0:
        start, end = offsets[at], offsets[at + len(wanted) - 1] + 1
        if not _inside_word(text, start) and not _inside_word(text, end):
            return start, end
    return None


def _inside_word(text: str, offset: int) -> bool:
    def joins(character: str) -> bool:
        return character.isalnum() and not is_unspaced(character)

    before, after = text[max(offset - 1, 0) : offset], text[offset : offset + 2]
    if after.lower() in ("'t", "’t"):  # "I can" is not in "I can't"
        return joins(before)
    return joins(before) and joins(after[:1])
