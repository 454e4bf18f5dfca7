"""Whether two words that are not English are forms of one word, or one is part of the other."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from citemem.index import word_forms
from citemem.index.folding import unaccented
from citemem.index.inflection import COMPOUNDING, roots, sought_roots, stemmers_for
from citemem.index.languages import function_terms, languages_of
from citemem.index.terms import STOP_TERMS, chunk_terms, content_terms
from citemem.index.word_forms import INNER, SHORTEST_HEAD, SHORTEST_TAIL, START

Relation = Literal["same", "related", "doubtful"]
"""Inflections; a compound and its part, or likely inflections; the same only in some language."""

_MOST_WORDS = 12
_MOST_KEYWORDS = 8
"""More ASCII words than this, in no language, are names or data and have no other forms."""
_SHORTEST_ROOT = 3
"""A shorter root counts only if the language is known."""
_LONGEST_ENDING = 3
_LONG_START = 5
"""Words that share so many first letters, and all but their last two, may be one word."""
_SHORTEST_PART = 5
"""Of a compound that is sought. Shorter ones are too often words by chance."""


def term_of(word: str) -> str:
    return "".join(chunk_terms(word)[:1])


@lru_cache(maxsize=16)
def sought_words(query: str) -> list[str]:
    """The words whose other forms are worth finding. Of a long query, only the longest are."""
    if not (words := word_forms.foreign_words(query)):
        return []
    if len(words) > _MOST_KEYWORDS and query.isascii() and not languages_of(query):
        return []
    grammar = function_terms(query) | STOP_TERMS
    sought = [word for word in words if term_of(word) not in grammar]
    return sorted(sought, key=len, reverse=True)[:_MOST_WORDS]


def foreign_languages(text: str) -> frozenset[str]:
    """Empty if the text does not tell, or is English and so may quote a word of any language."""
    return languages_of(text) - {"en"}


def terms_to_show(query: str, text: str) -> set[str]:
    """The query's terms, and those of the text that are other forms of its words."""
    wanted = content_terms(query)
    if words := sought_words(query):
        languages = foreign_languages(query) or foreign_languages(text)
        keys = {other: word_forms.skeleton(other) for other in word_forms.foreign_words(text)}
        for word in words:
            starts = [each[1:].rstrip() for each in listing_prefixes(word, languages)]
            alike = [other for other, key in keys.items() if any(map(key.__contains__, starts))]
            wanted.update(term_of(other) for other in alike if relation(word, other, languages))
    return wanted


@lru_cache(maxsize=1 << 12)
def listing_prefixes(word: str, languages: frozenset[str]) -> tuple[str, ...]:
    """How the vocabulary terms of the words that may be related to this one begin."""
    stemmers = stemmers_for(word, languages)
    # A root's last letter may change before an ending, as in Turkish "kitap" and "kitabı".
    prefixes = {
        START + word_forms.key(root[:-1] if len(root) > SHORTEST_TAIL else root)
        for stemmer in stemmers
        for root in sought_roots(word, stemmer)
    }
    if not stemmers.isdisjoint(COMPOUNDING):
        prefixes |= {INNER + word_forms.key(root) for root in _compound_roots(word, stemmers)}
        prefixes |= {START + word_forms.key(part) + " " for part in _parts(word)}
    distinct: list[str] = []
    for prefix in sorted(prefixes):
        # A very short prefix may have too many terms for a search to reach the longer one's.
        if not (distinct and len(distinct[-1]) > SHORTEST_TAIL and prefix.startswith(distinct[-1])):
            distinct.append(prefix)
    return tuple(distinct)


@lru_cache(maxsize=1 << 14)
def relation(word: str, other: str, languages: frozenset[str]) -> Relation | None:
    """What `other` is to a word that is sought, in one of these languages or, with none, in any."""
    stemmers = stemmers_for(word, languages)
    is_known = bool(languages) or len(stemmers) == 1
    letters = word_forms.skeleton(other)
    found: Relation | None = None
    for stemmer in stemmers:
        sought = sought_roots(word, stemmer)
        # Stemming is slow, and needless for a word that does not even hold a root.
        if not any(word_forms.skeleton(root[:-1]) in letters for root in sought):
            continue
        shared = sought & roots(other, stemmer)
        if shared and is_known:
            return "same"
        # Among the stemmers of all languages, one may well bring two different words together.
        if any(len(root) >= _SHORTEST_ROOT for root in shared):
            return "related"
        if shared:
            found = "doubtful"
    is_related = _differ_in_ending(word, other) or _is_compound(word, other, stemmers & COMPOUNDING)
    return "related" if is_related else found


def _differ_in_ending(word: str, other: str) -> bool:
    """For the endings that a stemmer misses, and the languages that have no stemmer."""
    short, long = sorted([unaccented(word), unaccented(other)], key=len)
    if short.startswith(long[: max(_LONG_START, len(long) - 2)]):
        return True
    # Such as Bulgarian and Bengali. With Latin letters, this would join too many words.
    added = len(long) - len(short) if long.startswith(short) and not short.isascii() else 0
    return len(short) >= SHORTEST_TAIL and 0 < added <= _LONGEST_ENDING


def _is_compound(word: str, other: str, stemmers: Collection[str]) -> bool:
    plain, other_plain = unaccented(word), unaccented(other)
    if not stemmers or len(plain) < SHORTEST_TAIL:
        return False
    if len(other) < len(word):
        return other_plain in _parts(word)
    if other_plain.startswith(plain):
        return len(other_plain) - len(plain) >= SHORTEST_HEAD
    if plain in other_plain[SHORTEST_HEAD:]:
        return True
    for stemmer in stemmers:
        tails = tuple(root for root in _compound_roots(word, [stemmer]) if root in other_plain)
        if tails and any(root.endswith(tails, SHORTEST_HEAD) for root in roots(other, stemmer)):
            return True
    return False


def _compound_roots(word: str, stemmers: Collection[str]) -> set[str]:
    found = {root for each in COMPOUNDING.intersection(stemmers) for root in roots(word, each)}
    return {root for root in found if len(root) >= SHORTEST_TAIL}


@lru_cache(maxsize=256)
def _parts(word: str) -> set[str]:
    """The sides of each place where the word may be a compound."""
    plain = unaccented(word)
    cuts = range(SHORTEST_TAIL, len(plain) - SHORTEST_TAIL + 1)
    sides = {side for cut in cuts for side in (plain[:cut], plain[cut:])}
    return {side for side in sides if len(side) >= _SHORTEST_PART}
