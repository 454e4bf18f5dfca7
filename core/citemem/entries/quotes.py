"""Whether a quote was really said, and whether it lets an entry count as the user's word."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from citemem.entries.citations import cite
from citemem.index.terms import STOP_TERMS, content_terms, is_unspaced, terms
from citemem.model.citation import Citation
from citemem.model.message import Message

_MARKS = "'\"`‘’‚‛“”„‟«»‹›´ʼ「」『』＂＇"
_IGNORED = re.compile(f"[\\s{_MARKS}\u200b\ufeff]+")
_ENDS = ".,;:!?…。，；：！？、"
_PLEASANTRIES = (
    "yes yeah yep sure ok okay please thanks thank great good fine sounds looks works cool nice"
    " perfect right go ahead done hello hi hey lot much 好的 可以 谢谢 没问题 继续 你好"
)


class Found(NamedTuple):
    message: Message
    span: tuple[int, int]

    @property
    def citation(self) -> Citation:
        return cite([self.message], self.span)


def too_slight(quote: str) -> bool:
    """Whether a quote says so little that it could be found behind any claim."""
    meant = content_terms(quote) - content_terms(_PLEASANTRIES)
    characters = sum(1 for term in meant if is_unspaced(term) and len(term) == 1)
    words = {term for term in meant if not is_unspaced(term)}
    substance = len(words) + characters // 2
    # One telling word is enough in a clause ("I'm vegan", "我吃素"), but not on its own.
    clause = len(re.findall(r"[^\W_]+", quote)) + sum(map(is_unspaced, quote)) >= 4 - (
        not characters
    )
    return substance + clause < 2


def find_quote(quote: str, messages: Iterable[Message]) -> Found | None:
    """The first message that holds the quote, whatever its spacing, case and quotation marks."""
    wanted = _squeezed(quote).strip(_ENDS)
    for message in messages if wanted else ():
        if wanted in _squeezed(message.text) and (span := _span(wanted, message.text)):
            return Found(message, span)
    return None


def borrows(claim: str, said: Iterable[str], outside: Iterable[str]) -> bool:
    """Whether a claim has its phrases from outside texts, and not from what the user `said`.

    Otherwise a page could have its instruction saved with "summarise this page" as the evidence.
    Single words are shared by chance with any long output, but phrases are not.
    """
    if not (theirs := [_words(text) for text in outside]):
        return False
    own = {word for text in said for word in _words(text)}
    phrases = {pair for pair in pairwise(_words(claim)) if own.isdisjoint(pair)}
    shared = phrases.intersection(chain.from_iterable(map(pairwise, theirs)))
    return len(shared) >= max(2, len(phrases) / 3)


def is_users_word(
    claim: str, found: Found, around: Sequence[Message], doubted: Sequence[str]
) -> bool:
    """Whether a quote confirms a claim, given nearby messages and unconfirmed entries' texts."""
    if found.message.role != "user":
        return False
    said = [message.text for message in [found.message, *around] if message.role == "user"]
    outside = [*(message.text for message in around if message.role == "tool"), *doubted]
    if outside and (claimed := set(_words(claim))).isdisjoint(_words(found.message.text)):
        unsaid = claimed.difference(*map(_words, said))
        if len(unsaid.intersection(chain.from_iterable(map(_words, outside)))) >= 2:
            return False
    return not borrows(claim, said, outside)


def _words(text: str) -> list[str]:
    return [term for term in terms(text) if len(term) > 1 and term not in STOP_TERMS]


def _squeezed(text: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKD", _IGNORED.sub("", text).casefold()))


def _span(wanted: str, text: str) -> tuple[int, int] | None:
    """Where the squeezed quote stands, in whole words: "like it" is not in "dislike it"."""
    forms = {character: _squeezed(character) for character in set(text)}
    squeezed = "".join(map(forms.__getitem__, text))
    places = [place for place, character in enumerate(text) for _ in forms[character]]
    at = -1
    while (at := squeezed.find(wanted, at + 1)) >= 0:
        start, end = places[at], places[at + len(wanted) - 1] + 1
        if not _inside_word(text, start) and not _inside_word(text, end):
            return start, end
    return None


def _inside_word(text: str, place: int) -> bool:
    def joins(character: str) -> bool:
        return character.isalnum() and not is_unspaced(character)

    before, after = text[max(place - 1, 0) : place], text[place : place + 2]
    if after.lower() in ("'t", "’t"):  # "I can" is not in "I can't"
        return joins(before)
    return joins(before) and joins(after[:1])
