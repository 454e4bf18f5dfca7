"""The other forms that the index holds of a query's words, in languages other than English."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from citemem.index.document import searched_text
from citemem.index.keys import CODE_BITS
from citemem.index.related_words import (
    foreign_languages,
    listing_prefixes,
    relation,
    sought_words,
    term_of,
)
from citemem.index.word_forms import listed_word
from citemem.model.kinds import KINDS

if TYPE_CHECKING:
    from citemem.protocols.index import Index

_MOST_SCANNED = 200
"""For each root, how many of the words that start with it are compared."""
_MOST_FORMS = 24


class Forms(NamedTuple):
    """Terms of the index, by the query's term that they stand for."""

    same: dict[str, list[str]]
    """Inflections of the word."""
    related: dict[str, list[str]]
    """Compounds that hold it, its own parts, and what may be inflections."""


def word_forms_in_index(text: str, index: Index) -> Forms:
    forms = Forms({}, {})
    if not (words := sought_words(text)):
        return forms
    languages = foreign_languages(text)
    prefixes = {word: tuple(listing_prefixes(word, languages)) for word in words}
    every_prefix = {prefix for each in prefixes.values() for prefix in each}
    scanned = list(index.vocabulary(every_prefix, _MOST_SCANNED)) if every_prefix else []
    found = {
        word: _listings(word, languages, [each for each in scanned if each.startswith(starts)])
        for word, starts in prefixes.items()
    }
    listings = [listing for each in found.values() for listing in each]
    used_in = {} if languages or not listings else _languages(listings, index)
    for word in words:
        for listing in found[word]:
            other = listed_word(listing)
            kind = relation(word, other, used_in.get(listing, languages))
            if kind in ("same", "related"):
                by_term = forms.same if kind == "same" else forms.related
                if term_of(other) not in (known := by_term.setdefault(term_of(word), [])):
                    known.append(term_of(other))
    return forms


def _listings(word: str, languages: frozenset[str], scanned: list[str]) -> list[str]:
    """The vocabulary terms of the words that are related to this one in any of the languages."""
    listings = {listed_word(listing): listing for listing in scanned}
    others = [
        other
        for other in listings
        if relation(word, other, languages) and term_of(other) not in (term_of(word), "")
    ]
    others.sort(key=lambda other: (abs(len(other) - len(word)), other))
    return [listings[other] for other in others[:_MOST_FORMS]]


def _languages(listings: list[str], index: Index) -> dict[str, frozenset[str]]:
    """For a query that does not tell its language: that of a text which holds each word."""
    keys = {each: run[0] >> CODE_BITS for each, run in index.postings(listings, KINDS).items()}
    hits = index.hits(set(keys.values()))
    return {
        listing: foreign_languages(searched_text(hits[key]))
        for listing, key in keys.items()
        if key in hits
    }
