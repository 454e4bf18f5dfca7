"""Text into terms, the same way for what is stored and for what is asked."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import Stemmer

from citemem.index.english import FORMS, STOP

_REVISION = 6
"""Raise it with any change to what this module, `word_lists.py` or `document.py` make of a text."""
VERSION = f"{_REVISION}/{Stemmer.version()}/{unicodedata.unidata_version}"

STOP_TERMS = STOP | frozenset(
    "的了是我你您他她它们吗呢吧啊呀哦嘛么什这那在和与也都就很个有着把被得のはがをにでともかだですまたしてるいな"
)
_LONGEST_WORD = 64
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)*", re.IGNORECASE)
_CAMEL_CASE_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ASCII_NAME = re.compile(r"[a-z0-9]+(?:(?:[-_./\\:@]+|')[a-z0-9]+)*(?:\+\+|#)?", re.IGNORECASE)
_CLITIC = re.compile(r"'(?:s|d|ll|re|ve|m)$")
_PLAIN_LETTERS = str.maketrans(
    {"’": "'", "ʼ": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
    | {"Ø": "O", "Ł": "L", "Đ": "D", "Æ": "Ae", "Œ": "Oe", "ß": "ss"}
)
_local = threading.local()


def terms(text: str) -> list[str]:
    """Every term of the text, in order."""
    return list(chain.from_iterable(map(chunk_terms, text.split())))


def content_terms(text: str) -> set[str]:
    """The distinct terms, without stop words."""
    return set(terms(text)) - STOP_TERMS


def keyword_term(keyword: str) -> str:
    """The term for a whole keyword or tag, which no text can produce."""
    plain = unicodedata.normalize("NFC", " ".join(keyword.lower().split()))
    return "=" + "".join(filter(str.isprintable, plain[:200]))


def is_unspaced(term: str) -> bool:
    """Whether the term is a character, or a pair, of a script that has no spaces."""
    return len(term) <= 2 and not term.isascii() and _patterns()[1].match(term) is not None


def is_character(term: str) -> bool:
    return len(term) == 1 and is_unspaced(term)


def is_pair(term: str) -> bool:
    return len(term) == 2 and is_unspaced(term)


def unaccented(text: str) -> str:
    """The text without accents, ligatures or wide forms."""
    if text.isascii():
        return text
    bare = _patterns()[0].sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare)


def chunk_terms(chunk: str) -> tuple[str, ...]:
    """The terms of a text that holds no white space."""
    return _split_cached(chunk) if len(chunk) <= 24 else _split(chunk)


def _split(chunk: str) -> tuple[str, ...]:
    if chunk.isascii():
        if chunk.isalpha() and (chunk.islower() or chunk.istitle()):
            return (_stem(chunk.lower()),)
        return tuple(chain.from_iterable(map(_name_terms, _ASCII_NAME.findall(chunk))))
    found: list[str] = []
    for plain, unspaced, word, symbol in _patterns()[2].findall(unaccented(chunk)):
        if plain:
            found += _split(plain)
        elif unspaced:
            found += unspaced
            found += map(str.__add__, unspaced, unspaced[1:])
        else:
            found.append(symbol or _stem(word.casefold()))
    return tuple(found)


_split_cached = lru_cache(maxsize=1 << 15)(_split)


def _name_terms(name: str) -> list[str]:
    """A word; or a path or identifier in its parts, and then whole."""
    found = []
    words = _ASCII_WORD.findall(name)
    for word in words:
        if "'" in word:
            found.append(_stem(_CLITIC.sub("", word.lower()).replace("'", "")))
            continue
        parts = _CAMEL_CASE_PART.findall(word)
        # The pieces of a hash would match by chance.
        if len(parts) > 1 and len(word) <= _LONGEST_WORD and (len(parts) <= 3 or word.isalpha()):
            found += [_stem(part.lower()) for part in parts if len(part) > 1]
        found.append(_stem(word.lower()))
    if words[0] != name:
        whole = name.lower().replace("\\", "/")
        wholes = dict.fromkeys([whole, whole.partition(":")[0], *re.split("[/:@]", whole)])
        # A dotted name may hold identifiers, as in `tests.test_login.py`.
        wholes.update(
            dict.fromkeys(
                each for dotted in list(wholes) if "/" not in dotted for each in dotted.split(".")
            )
        )
        found += [
            each for each in wholes if 1 < len(each) <= 2 * _LONGEST_WORD and not each.isalnum()
        ]
    return found


def _stem(word: str) -> str:
    if word in STOP or len(word) > _LONGEST_WORD:
        return word[:_LONGEST_WORD]
    language = "russian" if "а" <= word[0] <= "ё" else "english"
    # A stemmer has state, so each thread needs its own.
    stemmers = _local.__dict__
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language, 0)
    stem: str = stemmers[language].stemWord(FORMS.get(word, word))
    return word if stem in STOP else stem


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """Compiled late, because wide character classes take milliseconds and ASCII needs none."""
    unspaced = (
        "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
        "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
    )
    letter = f"(?:[^\\W\0-\x7f{unspaced}]|[\u0900-\u0963\u0966-\u0dff])"
    accents = (
        "(?<![иИ])\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f"
        "\u0640\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]"
    )
    pieces = f"([!-~]+)|([{unspaced}]+)|({letter}+)|([\u2600-\u27bf\u2b50\U0001f300-\U0001faff])"
    return re.compile(accents), re.compile(f"[{unspaced}]"), re.compile(pieces)
