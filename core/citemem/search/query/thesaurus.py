"""Other words for a query's word, and for its kinds, from the model-written `thesaurus.txt`."""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import Path

from citemem.index.english import FORMS
from citemem.index.terms import chunk_terms


@lru_cache(maxsize=4096)
def related(term: str) -> tuple[str, ...]:
    """The terms that may stand for this one: "mum" for "mother", and "violin" for "instrument"."""
    # Stemming every word of the file would take a tenth of a hook's time.
    lines = [
        line
        for word, line in _lines_by_start().get(term[:2], ())
        if (word.startswith(term[:-1]) or word in FORMS) and _term(word) == term
    ]
    terms = {_term(word) for line in lines for word in line.replace(":", "").split()}
    return tuple(sorted(terms - {term}))


@cache
def _lines_by_start() -> dict[str, list[tuple[str, str]]]:
    """Each word that finds others, with its line, by its first two letters."""
    found: dict[str, list[tuple[str, str]]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        for word in () if line.startswith("#") else line.partition(":")[0].split():
            found.setdefault(word[:2], []).append((word, line))
    return found


def _term(word: str) -> str:
    """Words that are not ASCII are written as their terms."""
    return chunk_terms(word)[-1] if word.isascii() else word
