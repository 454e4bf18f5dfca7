"""A sentence as weighted, hashed words, and a claim made from one."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from citemem.hiding.vocabulary import (
    CALLED,
    COMMON,
    EVERYDAY,
    RELATIVE,
    SAME_RELATIVE,
    TO_THE_LISTENER,
    terms_of,
)
from citemem.index.claims import content_words, is_negated
from citemem.index.languages import function_terms
from citemem.index.terms import chunk_terms, is_character, is_pair
from citemem.model.ids import digest
from citemem.model.link import TELLING, Claim, ClaimWord

COMMONPLACE = 25
"""A word tells little once more sentences than this have it, and are about something else."""
_EVERYDAY_USES = 13
"""An everyday word counts as if so many sentences had it, however small the store."""
STEM_LETTERS = 6
"""Words that agree this far count as one, as "allergy" and "allergic" do."""
_COMMON, _CHARACTER, _PLAIN, _NAME_OR_NUMBER, _LONG_NUMBER = 0.3, TELLING, 1.0, 1.5, 3.0
_LONGEST_CLAIM = 40
_PUNCTUATION = ",;:!?()—，。；：！？、（）"
_PIECE = re.compile(rf"[{_PUNCTUATION}]|[^\s{_PUNCTUATION}./\\_@=*`\"“”\[\]{{}}<>|-]+")


class Word(NamedTuple):
    term: str
    """Empty for a punctuation mark."""
    key: str
    weight: float
    """0 for a word that only holds a sentence together."""
    pair: str = ""
    """For a character of a script without spaces: the key of it and the character before."""
    is_name: bool = False
    """Whether it has a capital, and does not open its clause."""

    @property
    def is_amount(self) -> bool:
        return self.term.isdigit() and len(self.term) <= 4


_PAUSE, _YOU = Word("", "", 0), Word("you", "", 0)


def words_of(sentence: str) -> list[Word]:
    found: list[Word] = []
    for piece in _PIECE.findall(sentence):
        opens_clause = not found or found[-1] is _PAUSE
        found += _piece_words(piece, piece[0].isupper() and not opens_clause)
    return found


def keys_of(words: list[Word]) -> set[str]:
    return {key for word in words for key in (word.key, word.pair)} - {""}


def keys_in(text: str) -> set[str]:
    """Those of all its words, for a text too long to be worth reading in order."""
    pieces = set(_PIECE.findall(text))
    return keys_of([word for piece in pieces for word in _piece_words(piece, False)])


def claim_of(sentence: str, speaker: str | None = None) -> Claim:
    grammar = function_terms(sentence) - terms_of(RELATIVE)  # "son" is French and Spanish too
    words = [w._replace(weight=0) if w.term in grammar else w for w in words_of(sentence)]
    claimed: dict[str, ClaimWord] = {}
    after = ""
    for _, group in groupby(words, key=lambda word: (word.weight, is_character(word.term))):
        run = list(group)
        is_name = after == _key(CALLED) and run[0].weight == _CHARACTER and len(run) > 1
        for position, word in enumerate(run):
            # Neighbouring characters of one weight are taken for one word.
            pairs = tuple(w.pair for w in run[max(position, 1) : position + 2] if w.pair)
            stands_alone = word.weight == _CHARACTER and not pairs
            if word.weight:
                weight = _NAME_OR_NUMBER if is_name else _PLAIN if stands_alone else word.weight
                is_everyday = weight <= _PLAIN and word.term in terms_of(EVERYDAY + RELATIVE)
                uses = _EVERYDAY_USES if is_everyday or weight < TELLING else 0
                claimed.setdefault(word.key, ClaimWord(word.key, weight, after, pairs, uses))
            after = word.key
    kept = tuple(claimed.values())[:_LONGEST_CLAIM]
    if not any(word.weight >= TELLING for word in kept):  # as in "Works at night"
        kept = tuple(word._replace(weight=TELLING) for word in kept)
    return Claim(kept, is_negated(sentence), speaker and digest(speaker))


def with_uses(claim: Claim, uses: Mapping[str, int]) -> Claim:
    """The claim, after so many more sentences had the words with these keys by chance."""
    words = [word._replace(uses=word.uses + uses.get(word.key, 0)) for word in claim.words]
    commonplace = {word.key for word in words if word.uses > COMMONPLACE}
    others = (word for word in words if word.key not in commonplace)
    most = _COMMON if any(word.weight >= TELLING for word in others) else TELLING
    lighter = (w._replace(weight=min(w.weight, most)) if w.key in commonplace else w for w in words)
    return claim._replace(words=tuple(lighter))


def search_terms(sentence: str) -> dict[str, str]:
    """By key, the start of each term under which the index has the sentence's words."""
    words = words_of(sentence)
    pairs = {second.pair: first.term + second.term for first, second in pairwise(words)}
    return pairs | {word.key: _stem(word.term) for word in words}


@lru_cache(maxsize=1 << 14)
def _piece_words(piece: str, is_name: bool) -> tuple[Word, ...]:
    if piece in _PUNCTUATION:
        return (_PAUSE,)
    if re.fullmatch(r"\W?\d+[kK]", piece):  # "$84k" has the words of "$84,000"
        return _piece_words(piece[:-1], False) + _piece_words("000", False)
    content, previous = content_words(piece), ""
    words = [_YOU] if piece.lower() in TO_THE_LISTENER.split() else []
    terms = chunk_terms(piece)
    # "JavaScript" and "V60" are one word each, though search also has their parts.
    for term in terms[-1:] if re.fullmatch("[A-Za-z][A-Za-z0-9]*", piece) else terms:
        if is_pair(term):
            continue
        pair = _key(previous + term) if is_character(previous) and is_character(term) else ""
        weight = _weight(term, is_name) if term in content else 0
        words.append(Word(term, _key(_stem(SAME_RELATIVE.get(term, term))), weight, pair, is_name))
        previous = term
    return tuple(words)


def _weight(term: str, is_name: bool) -> float:
    if term in terms_of(COMMON):
        return _COMMON / 2 if is_character(term) else _COMMON
    if is_character(term):
        return _CHARACTER
    if len(term) == 1 or not term.strip("0"):
        return _COMMON
    if len(term) > 4 and term.isdigit():  # longer than a year
        return _LONG_NUMBER
    return _NAME_OR_NUMBER if is_name or not term.isalpha() else _PLAIN


def _stem(term: str) -> str:
    return term[:STEM_LETTERS] if term.isalpha() else term


@lru_cache(maxsize=1 << 14)
def _key(stem: str) -> str:
    return digest(stem, size=4)
