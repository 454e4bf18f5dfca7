"""Which cue words a text holds. Most texts hold none, and most of their words were seen before."""

from collections.abc import Iterable
from itertools import filterfalse
from typing import NamedTuple

LONG = 20
"""A word of so many characters may be a secret that needs no cue."""
_MOST_KEPT = 1 << 15


class Signs(NamedTuple):
    cues: set[str]
    """Those that are in the text in any case, also within a word."""
    long_words: list[str]


class CueFinder:
    def __init__(self, cues: Iterable[str]) -> None:
        """The cues are in lower case, and hold no white space."""
        self._cues = list(dict.fromkeys(cues))
        self._plain: set[str] = set()
        """Words that are short and hold no cue."""

    def signs(self, text: str) -> Signs:
        words = set(filterfalse(self._plain.__contains__, text.split()))
        if not words:
            return Signs(set(), [])
        lower = lowered(" ".join(words))
        cues = {cue for cue in self._cues if cue in lower}
        long_words = [word for word in words if len(word) >= LONG]
        if len(self._plain) > _MOST_KEPT:
            self._plain = set()
        if len(words) <= _MOST_KEPT:
            plain = list(words.difference(long_words))
            for cue in cues:
                plain = [word for word in plain if cue not in lowered(word)]
            self._plain.update(plain)
        return Signs(cues, long_words)


def lowered(text: str) -> str:
    """The text in lower case, letter for letter."""
    return text.replace("İ", "I").lower()  # the one letter whose lower case is longer
