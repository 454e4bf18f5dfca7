"""Stored terms that are spelt nearly like a query's: other forms of a word, and typos."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from citemem.protocols.index import Index

_ROOT = 4
_SCANNED = 60


def is_word(term: str) -> bool:
    """Whether the term may be respelt. One digit apart, two identifiers have nothing in common."""
    return _ROOT <= len(term) <= 20 and term.isalpha()


def similar(known: dict[str, bool], index: Index) -> dict[str, list[str]]:
    """For each term, spellings worth looking up. `known` says whether the index has the term."""
    if not known:
        return {}
    stored = sorted(set(index.vocabulary({term[:_ROOT] for term in known}, _SCANNED)))
    found = {}
    for term, is_known in known.items():
        root = term[:_ROOT]
        near = [each for each in stored if each.startswith(root) and _related(term, each)]
        found[term] = near if is_known or len(term) <= _ROOT else near + _early_slips(term)
    return found


def _related(term: str, other: str) -> bool:
    if other == term or not other.isalpha():
        return False
    short, long = (term, other) if len(term) <= len(other) else (other, term)
    if long.startswith(short[:6]):
        return len(long) - len(short) <= len(short)
    return len(short) > _ROOT and _one_slip_apart(short, long)


def _one_slip_apart(short: str, long: str) -> bool:
    if len(long) - len(short) > 1:
        return False
    at = next(i for i, letter in enumerate(short) if letter != long[i])
    if len(long) > len(short):
        return short[at:] == long[at + 1 :]
    swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return swapped or short[at + 1 :] == long[at + 1 :]


def _early_slips(term: str) -> list[str]:
    """What the term may have been meant as, if the slip is in its root but not its first letter."""
    meant = []
    for at in range(1, _ROOT):
        head, letter, tail = term[:at], term[at], term[at + 1 :]
        meant += [head + tail, head + tail[0] + letter + tail[1:]]
        meant += [head + missing + letter + tail for missing in ("aeiouhlnr" + head[-1])]
        if letter in "aeiou" and len(term) > 5:
            meant += [head + vowel + tail for vowel in "aeiou" if vowel != letter]
    return meant
