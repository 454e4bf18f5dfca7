"""Finding a model's quote in the messages."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from citemem.entries.citations import cite
from citemem.index.terms import is_unspaced
from citemem.model.citation import Citation
from citemem.model.message import Message
from citemem.text.sentences import Span

_QUOTATION_MARKS = "'\"`‘’‚‛“”„‟«»‹›´ʼ「」『』＂＇"
_IGNORED = str.maketrans("", "", f"{_QUOTATION_MARKS}*_~-‐‑–—\u200b\ufeff")
_PUNCTUATION = ".,;:!?…。，；：！？、"
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")


class Excerpt(NamedTuple):
    """A part of a message."""

    message: Message
    span: Span

    @property
    def text(self) -> str:
        return self.message.text[slice(*self.span)]

    @property
    def citation(self) -> Citation:
        return cite([self.message], self.span)


def find_quote(quote: str, messages: Iterable[Message]) -> Iterator[Excerpt]:
    """The quote in each message that holds it. An ellipsis in it stands for any words."""
    parts = [_squeezed(part).strip(_PUNCTUATION) for part in _ELLIPSIS.split(quote)]
    if not (parts := [part for part in parts if part]):
        return
    for message in messages:
        squeezed = _squeezed(message.text)
        if all(part in squeezed for part in parts) and (span := _span(parts, message.text)):
            yield Excerpt(message, span)


def _squeezed(text: str) -> str:
    """The text without what a model may change as it copies: spacing, case, quotes, emphasis."""
    folded = unicodedata.normalize("NFKD", text.translate(_IGNORED).casefold())
    return "".join(folded.translate(_IGNORED).split())


def _span(parts: list[str], text: str) -> Span | None:
    """Where the squeezed parts stand, in order and in whole words: "like" is not "dislike"."""
    forms = {character: _squeezed(character) for character in set(text)}
    squeezed = "".join(map(forms.__getitem__, text))
    offsets = [offset for offset, character in enumerate(text) for _ in forms[character]]
    spans, at = [], 0
    for part in parts:
        while (at := squeezed.find(part, at)) >= 0:
            start, end = offsets[at], offsets[at + len(part) - 1] + 1
            if not _inside_word(text, start) and not _inside_word(text, end):
                break
            at += 1
        else:
            return None
        spans.append((start, end))
        at += len(part)
    return spans[0][0], spans[-1][1]


def _inside_word(text: str, offset: int) -> bool:
    def joins(character: str) -> bool:
        return character.isalnum() and not is_unspaced(character)

    before, after = text[max(offset - 1, 0) : offset], text[offset : offset + 2]
    if after.lower() in ("'t", "’t"):  # "I can" is not in "I can't"
        return joins(before)
    return joins(before) and joins(after[:1])
