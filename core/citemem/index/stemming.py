"""The Snowball stemmers, for any thread."""

import threading
import unicodedata
from functools import lru_cache

import Stemmer

VERSION: str = Stemmer.version()

_STEMMER_OF_SCRIPT = {
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
"""Arabic's is not here: it takes the first letter of many words for a prefix."""
_stemmers = threading.local()


def stem(word: str, stemmer: str) -> str:
    # A stemmer has state, so each thread needs its own.
    made = _stemmers.__dict__
    if stemmer not in made:
        made[stemmer] = Stemmer.Stemmer(stemmer, 0)
    stemmed: str = made[stemmer].stemWord(word)
    return stemmed or word


def default_stemmer(word: str) -> str:
    """The stemmer to use when nothing but the word itself tells its language."""
    return "english" if word.isascii() else _STEMMER_OF_SCRIPT.get(script(word[0]), "english")


@lru_cache(maxsize=4096)
def script(letter: str) -> str:
    """Such as "LATIN" or "HEBREW"."""
    return unicodedata.name(letter, "").partition(" ")[0]
