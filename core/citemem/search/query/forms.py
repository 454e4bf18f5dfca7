"""The other forms that the index holds of a query's words, in languages other than English."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from citemem.index import word_forms
from citemem.index.document import searched_text
from citemem.index.folding import unaccented
from citemem.index.inflection import COMPOUNDING, roots, sought_roots, stemmers_for
from citemem.index.keys import CODE_BITS
from citemem.index.languages import function_terms, languages_of
from citemem.index.terms import STOP_TERMS, chunk_terms
from citemem.index.word_forms import INNER, SHORTEST_HEAD, SHORTEST_TAIL, START
from citemem.model.kinds import KINDS

if TYPE_CHECKING:
    from citemem.protocols.index import Index

_MOST_WORDS = 12
"""Of a longer query, only the longest words are looked up."""
_MOST_SCANNED = 200
"""For each root, how many of the words that start with it are compared."""
_MOST_FORMS = 24
_SHORTEST_ROOT = 3
"""A shorter root counts only if the language is known."""
_LONGEST_ENDING = 3
_LONG_START = 5
"""Words that share so many first letters, and all but their last two, may be one word."""


class Forms(NamedTuple):
    """Terms of the index, by the query's term that they stand for."""

    same: dict[str, list[str]]
    """Inflections of the word."""
    related: dict[str, list[str]]
    """Compounds that hold it, its own parts, and what may be inflections."""


def word_forms_in_index(text: str, index: Index) -> Forms:
    forms = Forms({}, {})
    if not (words := word_forms.foreign_words(text)):
        return forms
    grammar = function_terms(text) | STOP_TERMS
    words = [word for word in words if _term(word) not in grammar]
    # Words that are quoted in an English query may be in any language.
    languages = languages_of(text) - {"en"}
    found = {
        word: _lookalikes(word, languages, index)
        for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]
    }
    listings = [listing for lookalikes in found.values() for listing in lookalikes]
    used_in = dict.fromkeys(listings, languages) if languages else _languages(listings, index)
    for word, lookalikes in found.items():
        for listing in lookalikes:
            other = word_forms.listed_word(listing)
            stemmers = stemmers_for(word, used_in[listing])
            shared = _shared_roots(word, other, stemmers)
            if shared and (used_in[listing] or len(stemmers) == 1):
                _add(forms.same, word, other)
            # Among the stemmers of all languages, one may well bring two different words together.
            elif any(len(root) >= _SHORTEST_ROOT for root in shared) or _is_related(
                word, other, stemmers
            ):
                _add(forms.related, word, other)
    return forms


def _term(word: str) -> str:
    return "".join(chunk_terms(word)[:1])


def _add(forms: dict[str, list[str]], word: str, other: str) -> None:
    known = forms.setdefault(_term(word), [])
    if _term(other) not in known:
        known.append(_term(other))


def _lookalikes(word: str, languages: Collection[str], index: Index) -> list[str]:
    """The listings of the words that are forms of this one in any of the languages."""
    stemmers = stemmers_for(word, languages)
    stems = {root for stemmer in stemmers for root in sought_roots(word, stemmer)}
    # A root's last letter may change before an ending, as in Turkish "kitap" and "kitabı".
    starts = {word_forms.key(root[:-1] if len(root) > _SHORTEST_ROOT else root) for root in stems}
    prefixes = {START + start for start in starts}
    if not stemmers.isdisjoint(COMPOUNDING):
        prefixes |= {INNER + word_forms.key(root) for root in _compound_roots(word, stemmers)}
        prefixes |= {START + word_forms.key(part) + " " for part in _parts(word)}
    others = {
        word_forms.listed_word(each): each for each in index.vocabulary(prefixes, _MOST_SCANNED)
    }
    fitting = [
        other
        for other in others
        if _term(other) not in (_term(word), "")
        and (_shared_roots(word, other, stemmers) or _is_related(word, other, stemmers))
    ]
    fitting.sort(key=lambda other: (abs(len(other) - len(word)), other))
    return [others[other] for other in fitting[:_MOST_FORMS]]


def _languages(listings: list[str], index: Index) -> dict[str, frozenset[str]]:
    """For a query that does not tell its language: that of a text which holds each word."""
    found: dict[str, frozenset[str]] = dict.fromkeys(listings, frozenset())
    if listings:
        keys = {each: run[0] >> CODE_BITS for each, run in index.postings(listings, KINDS).items()}
        hits = index.hits(set(keys.values()))
        for listing, key in keys.items():
            found[listing] = (
                languages_of(searched_text(hits[key])) - {"en"} if key in hits else frozenset()
            )
    return found


def _shared_roots(word: str, other: str, stemmers: Collection[str]) -> set[str]:
    return {root for each in stemmers for root in sought_roots(word, each) & roots(other, each)}


def _is_related(word: str, other: str, stemmers: frozenset[str]) -> bool:
    short, long = sorted([unaccented(word), unaccented(other)], key=len)
    if len(short) < SHORTEST_TAIL:
        return False
    if short.startswith(long[: max(_LONG_START, len(long) - 2)]):
        return True
    if not short.isascii():
        # Scripts in which some languages have no stemmer, such as Bulgarian and Bengali.
        return long.startswith(short) and len(long) - len(short) <= _LONGEST_ENDING
    if stemmers.isdisjoint(COMPOUNDING):
        return False
    if len(other) < len(word):
        return unaccented(other) in _parts(word)
    if long.startswith(short):
        return len(long) - len(short) >= SHORTEST_HEAD
    return short in long[SHORTEST_HEAD:] or any(
        root.endswith(tuple(_compound_roots(word, [stemmer])), SHORTEST_HEAD)
        for stemmer in stemmers & COMPOUNDING
        for root in roots(other, stemmer)
    )


def _compound_roots(word: str, stemmers: Collection[str]) -> set[str]:
    found = {root for each in COMPOUNDING.intersection(stemmers) for root in roots(word, each)}
    return {root for root in found if len(root) >= SHORTEST_TAIL}


def _parts(word: str) -> set[str]:
    """The two sides of each place where the word may be a compound."""
    plain = unaccented(word)
    cuts = range(SHORTEST_TAIL, len(plain) - SHORTEST_TAIL + 1)
    return {side for cut in cuts for side in (plain[:cut], plain[cut:])}
