"""Which language a text is in, and which of its terms are only grammar there.

The stop words of the Stopwords ISO project tell both. They are read when a text first needs them,
which English with any of its commonest words never does.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import chain, repeat

from citemem.index import package_data
from citemem.index.courtesies import ANY_COURTESY, COURTESIES
from citemem.index.english import ONLY_ENGLISH
from citemem.index.stemming import script
from citemem.index.terms import LETTER, STOP_TERMS, chunk_terms, is_unspaced, terms

_SAMPLE_CHARS = 800
_PUNCTUATION = ".,;:!?\"'()[]*_“”‘«»„…¿¡"
_ENGLISH_SHARE = 1 / 20
"""Of a text's words, more than this share are `ONLY_ENGLISH` if it is English."""
_STOP_WORD_SHARE = 1 / 4
"""An ASCII text with fewer of a language's stop words than this, or than two, may be English."""
_RIVAL_SHARE = 0.6
"""A language with this share of the best one's evidence is possible too."""
_TELLING_LETTERS = 6
"""The lists hold a few nouns and verbs, which are longer than most stop words."""
_KOREAN_STEM = 2
_TOPIC_MARKS = "은는"
"""Korean particles that the list lacks."""


def is_english(text: str) -> bool:
    """Whether the text is plainly English. A few bare words, like "fix login bug", are not."""
    chunks = text[:_SAMPLE_CHARS].lower().replace("’", "'").split()
    english = sum(map(ONLY_ENGLISH.__contains__, map(str.strip, chunks, repeat(_PUNCTUATION))))
    return english > _ENGLISH_SHARE * len(chunks)


def words(text: str) -> list[str]:
    """The words in scripts with spaces, in lower case and with their accents."""
    if text.isascii():
        return re.findall("[a-z]+", text.lower())
    # The lower case of Turkish İ has a second dot, and a soft hyphen is no part of a word.
    lower = unicodedata.normalize("NFKC", text).lower()
    found: list[str] = _word().findall(lower.replace("i\u0307", "i").replace("\xad", ""))
    return found


def languages_of(text: str) -> frozenset[str]:
    """The ISO 639-1 codes that the text's stop words and letters point to, if they tell."""
    return _languages_of_opening(text[:_SAMPLE_CHARS])


@lru_cache(maxsize=256)
def _languages_of_opening(text: str) -> frozenset[str]:
    if is_english(text):
        return frozenset(["en"])
    sample = words(text)
    letters = {letter for letter in "".join(sample) if not letter.isascii()}
    is_foreign = bool(letters) or not ANY_COURTESY.isdisjoint(sample)
    if len(sample) < (2 if is_foreign else 3):
        return frozenset()
    if not is_foreign:
        counts = Counter(chain.from_iterable(map(_languages_with, sample)))
        most = max(counts.values(), default=0)
        if most < max(2, _STOP_WORD_SHARE * len(sample)):
            return frozenset()
        if counts["en"] == most:
            return frozenset(["en"])
    # The fewer languages have a word or a letter, the more it says for each of them.
    evidence: dict[str, float] = defaultdict(float)
    for clues, having in ((set(sample), _languages_with), (letters, _languages_writing)):
        for clue in sorted(clues):
            codes = [code for code in having(clue) if code != "en"]
            for code in codes:
                evidence[code] += len(codes) ** -0.5
    least = _RIVAL_SHARE * max(evidence.values(), default=0)
    return frozenset(code for code in evidence if evidence[code] >= least)


@lru_cache(maxsize=1 << 12)
def _languages_with(word: str) -> list[str]:
    """Those that have it as a stop word."""
    return [code for code, stop_words in _lists().items() if word in stop_words]


@lru_cache(maxsize=1 << 10)
def _languages_writing(letter: str) -> list[str]:
    return [code for code, alphabet in _alphabets().items() if letter in alphabet]


def function_terms(text: str) -> set[str]:
    """The text's terms that are stop words or endings in its language, unless that is English.

    Negations are among them.
    """
    codes = languages_of(text)
    found = set() if text.isascii() else _unspaced_function_terms(text)
    if "en" not in codes:
        every_word = words(text)
        grammar = _stop_words(every_word, codes) | ANY_COURTESY.intersection(every_word)
        others = set(every_word) - grammar
        found |= set(terms(" ".join(grammar))) - set(terms(" ".join(others)))
    return found and found.intersection(terms(text))


def _stop_words(every_word: list[str], codes: frozenset[str]) -> frozenset[str]:
    """Those of the language that has the most."""
    listed = [_lists()[code].intersection(every_word) for code in sorted(codes)]
    found = max(listed, key=len, default=frozenset())
    longest = max(every_word, key=len, default="")
    if (
        found.issuperset(every_word)
        and len(longest) >= _TELLING_LETTERS
        and ANY_COURTESY.isdisjoint(found)
    ):
        return found - {longest}  # as in "¿Dónde trabajo?"
    return found


def _unspaced_function_terms(text: str) -> set[str]:
    """Japanese and Korean endings, and the stop words of those two and of Thai."""
    grammar, others = set(), set()
    chunks = text.split()
    for chunk in set(chunks):
        word = chunk.strip(_PUNCTUATION)
        for term in filter(is_unspaced, set(chunk_terms(chunk))):
            if _is_grammar(term, word, is_alone=len(chunks) == 1):
                grammar.add(term)
            else:
                others.add(term)
    return grammar - others


def _is_grammar(term: str, word: str, *, is_alone: bool) -> bool:
    scripts = set(map(script, term))
    if scripts == {"HANGUL"}:
        # A Korean word starts with its stem, and the rest is mostly endings.
        stop = _lists()["ko"]
        has_particle = len(word) == _KOREAN_STEM and (word[1] in stop or word[1] in _TOPIC_MARKS)
        stem = word[0] if has_particle else word[:_KOREAN_STEM]
        return not is_alone and (word in stop or term not in stem)
    if "HIRAGANA" in scripts:
        # Hiragana writes endings and particles, and also some nouns.
        return len(term) == 1 or term in _lists()["ja"] or not STOP_TERMS.isdisjoint(term)
    if scripts == {"THAI"}:
        return len(term) == 1 or term not in _without_thai_stop_words(word)
    return False


@lru_cache(maxsize=16)
def _without_thai_stop_words(text: str) -> str:
    longest_first = sorted(_lists()["th"], key=lambda word: (-len(word), word))
    return re.sub("|".join(longest_first), " ", unicodedata.normalize("NFKC", text))


@cache
def _lists() -> dict[str, frozenset[str]]:
    lists = json.loads(package_data.read("stopwordsiso", "stopwords-iso.json"))
    return {code: frozenset([*lists[code], *COURTESIES.get(code, ())]) for code in lists}


@cache
def _alphabets() -> dict[str, frozenset[str]]:
    return {code: frozenset("".join(stop_words)) for code, stop_words in _lists().items()}


@cache
def _word() -> re.Pattern[str]:
    # With the vowel points of Hebrew and Arabic.
    return re.compile(f"(?:{LETTER}|[\u0591-\u05bd\u05c1\u05c2\u064b-\u065f])+")
