"""The vocabulary of words that are not English, in which a search looks for a word's other forms.

A word alone does not tell its language, so its term cannot be its stem in that language. Instead
the index lists the word itself, under how it starts. A search finds the words that start like
one of its own, and `related_words.py` tells which of them are the same word.
"""

import re
from functools import lru_cache
from itertools import filterfalse
from operator import itemgetter

from citemem.index.folding import unaccented
from citemem.index.inflection import unprefixed
from citemem.index.languages import is_english, words
from citemem.index.stemming import script, stem

START, INNER = "~", "^"
"""What a vocabulary term begins with, if it lists a word under its start or under a later part."""
SHORTEST_HEAD, SHORTEST_TAIL = 3, 4
"""The letters that each side of a compound needs."""

_SHORTEST_WORD, _LONGEST_WORD = 2, 40
_RARELY_ENGLISH = 12
"""A word with so long a stem is listed even in an English text: it may be a quoted compound."""
_KEY_LETTERS = 8
_PLAIN_SHARE = 0.6
"""With a smaller share of plain words than this, a text is code or data."""
_ASCII_WORD = re.compile(r"\W*[A-Za-z][a-z]*(?:['-][A-Za-z][a-z]*)*\W*")
_LONG_WORD = re.compile(rf" ([A-Za-z][a-z]{{{_RARELY_ENGLISH - 1},}})\b")
_DOUBLED = re.compile(r"(.)\1")


def foreign_words(text: str) -> list[str]:
    """The distinct words of the text that may not be English."""
    if not is_english(text):
        chunks = list(dict.fromkeys(text.split()))
        plain = [chunk for chunk in chunks if not chunk.isascii() or _ASCII_WORD.fullmatch(chunk)]
        if len(plain) >= _PLAIN_SHARE * len(chunks):
            return list(dict.fromkeys(filter(_has_forms, words(" ".join(plain)))))
    return list(dict.fromkeys(filter(_has_forms, _foreign_in_english(text))))


def vocabulary_terms(text: str) -> list[str]:
    """The terms that list the text's foreign words. No text can produce one as an ordinary term."""
    return [term for word in foreign_words(text) for term in _listings(word)]


@lru_cache(maxsize=1 << 14)
def skeleton(letters: str) -> str:
    """Without accents and doubled letters, which change as a word is inflected."""
    return _DOUBLED.sub(itemgetter(1), unaccented(letters))


def key(letters: str) -> str:
    """What a word, or its later part, is listed under."""
    return skeleton(letters)[:_KEY_LETTERS]


def listed_word(vocabulary_term: str) -> str:
    return vocabulary_term.rpartition(" ")[2]


def _has_forms(word: str) -> bool:
    return _SHORTEST_WORD <= len(word) <= _LONGEST_WORD


def _foreign_in_english(text: str) -> list[str]:
    """The words with letters that English lacks, and those that are too long for it."""
    found = [
        word for word in map(str.lower, _LONG_WORD.findall(f" {text}")) if _has_long_stem(word)
    ]
    if not text.isascii():
        chunks = dict.fromkeys(filterfalse(str.isascii, text.split()))
        found += filterfalse(str.isascii, words(" ".join(chunks)))
    return found


@lru_cache(maxsize=1 << 12)
def _has_long_stem(word: str) -> bool:
    return len(stem(word, "english")) >= _RARELY_ENGLISH


@lru_cache(maxsize=1 << 14)
def _listings(word: str) -> tuple[str, ...]:
    found = [f"{START}{key(each)} {word}" for each in unprefixed(word)]
    if script(word[0]) == "LATIN":
        # Without a dictionary, any letter may be where a compound's next part starts.
        starts = range(SHORTEST_HEAD, len(word) - SHORTEST_TAIL + 1)
        found += [f"{INNER}{key(word[start:])} {word}" for start in starts]
    return tuple(found)
