"""What a query asks for, read from its words and from what the index knows of them."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass
from math import log
from typing import TYPE_CHECKING, NamedTuple

from citemem.retrievers import cues, spelling
from citemem.retrievers.document import ALIKE, NAMING, NUMBERED, TIMED
from citemem.retrievers.keywords import asked_keywords
from citemem.retrievers.periods import named_period
from citemem.retrievers.protocol import CODE_BITS, SEQ_BITS
from citemem.retrievers.terms import STOP_TERMS, is_pair, keyword_term, terms

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from citemem.retrievers.protocol import Index, Query
    from citemem.retrievers.weights import Weights

_MOST_TERMS = 32
_MOST_RESPELT = 4
_MOST_ALIKE = 200
"""A term with more postings than this neither needs similar terms nor serves as one."""
_MOST_DATED = 400
_UNSEEN = 50
"""Imagined documents without the term, so that rarity means something in a new store."""
_EXPECTS = re.compile(
    r"(\bwhen\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date)\b|时候|哪天|哪年|多久)"
    r"|(\bhow (?:many|much|old|often|big)\b|多少|几)"
    r"|(\b(?:where|which|who|names?|called)\b)"
)


class Match(NamedTuple):
    """One of the query's terms, with its postings and those of terms like it."""

    term: str
    weight: float
    messages: Sequence[int]
    entries: Sequence[int]


@dataclass(slots=True)
class Question:
    said: list[str]
    """Every term of the query, stop words too."""
    sought: list[str]
    """The distinct terms that were looked for."""
    matches: list[Match]
    """Those that were found, weightiest first."""
    keywords: list[Sequence[int]]
    """The postings of each exact keyword or tag."""
    speakers: list[str]
    spans: list[tuple[int, int]]
    dated: list[int]
    """The latest keys within the spans."""
    expects: int
    """The flag of the shape that an answer would have."""
    terse: bool
    """It is keywords, not a sentence."""
    skipped: range


class _Runs(NamedTuple):
    messages: Sequence[int] = ()
    entries: Sequence[int] = ()

    @property
    def size(self) -> int:
        return len(self.messages) + len(self.entries)


_NONE = _Runs()


def read(query: Query, index: Index, weights: Weights) -> Question:
    said = terms(query.text)
    sought = [term for term in dict.fromkeys(said) if term not in STOP_TERMS]
    terse = bool(query.keywords) or (len(said) <= 6 and STOP_TERMS.isdisjoint(said))
    tally = index.tally([*query.kinds, *["@" + term for term in sought[:_MOST_TERMS]]])
    kinds = [kind for kind in query.kinds if kind in tally]
    speakers = [term for term in sought if "@" + term in tally]
    skipped = _skipped(query, index)

    light = set(speakers)
    spans: list[tuple[int, int]] = []
    dated: list[int] = []
    if kinds and (period := named_period(query.text, query.now)):
        spans = period.spans
        dated = [key for span in spans for key in index.during(*span, kinds, _MOST_DATED)]
        dated = [key for key in dated if key not in skipped]
        light.update(terms(period.words) if dated else ())
    sought = sought or list(dict.fromkeys(said))

    keywords = sorted(asked_keywords(query)) if terse else [keyword_term(query.text)]
    source = _Source(index, kinds, skipped)
    found = source.runs(
        [*sought, *[each for term in sought for each in cues.ALIKE.get(term, ())]], keywords
    )
    size = sum([tally[kind] for kind in kinds])
    matches = _matches(sought, found, source, size, light, weights)
    expected = _EXPECTS.search(query.text.lower())
    expects = (TIMED, NUMBERED, NAMING)[(expected.lastindex or 1) - 1] if expected else 0
    exact = [found[keyword].entries for keyword in keywords if keyword in found]
    return Question(said, sought, matches, exact, speakers, spans, dated, expects, terse, skipped)


def _skipped(query: Query, index: Index) -> range:
    if not query.skip or (number := index.number(query.skip[0])) is None:
        return range(0)
    return range((number << SEQ_BITS) + query.skip[1], number + 1 << SEQ_BITS)


class _Source(NamedTuple):
    source: Index
    kinds: list[str]
    skipped: range

    def runs(self, wanted: Collection[str], keywords: Collection[str] = ()) -> dict[str, _Runs]:
        found = {}
        if "message" in self.kinds and wanted:
            for term, run in self.source.postings(wanted, ["message"]).items():
                if left := self._without_skipped(run):
                    found[term] = _Runs(left)
        if (others := [kind for kind in self.kinds if kind != "message"]) and (wanted or keywords):
            for term, run in self.source.postings([*wanted, *keywords], others).items():
                found[term] = _Runs(found.get(term, _NONE).messages, run)
        return found

    def _without_skipped(self, run: Sequence[int]) -> Sequence[int]:
        if not self.skipped:
            return run
        start = bisect_left(run, self.skipped.start << CODE_BITS)
        end = bisect_left(run, self.skipped.stop << CODE_BITS, start)
        if end == len(run):
            return run[:start]
        return run if start == end else [*run[:start], *run[end:]]


def _matches(
    sought: list[str],
    found: dict[str, _Runs],
    source: _Source,
    size: int,
    light: set[str],
    weights: Weights,
) -> list[Match]:
    counts = {term: found.get(term, _NONE).size for term in sought}
    rare = [
        t
        for t in sought
        if counts[t] <= 3 + size // 1000 and t not in cues.LIGHT and t not in light
    ]
    rare = sorted(filter(spelling.is_word, rare), key=counts.__getitem__)[:_MOST_RESPELT]
    spellings = (
        spelling.similar({term: counts[term] > 0 for term in rare}, source.source) if size else {}
    )
    found = source.runs({each for similar in spellings.values() for each in similar}) | found

    matches = []
    for term in sought:
        runs, count, share = found.get(term, _NONE), counts[term], 1.0
        respelt = [found[each] for each in spellings.get(term, ()) if each in found]
        if not count and respelt:
            runs, share = max(respelt, key=lambda runs: runs.size), 0.7
            count = runs.size
        if count <= _MOST_ALIKE and (respelt or term in cues.ALIKE):
            alike = respelt + [found[each] for each in cues.ALIKE.get(term, ()) if each in found]
            alike = [each for each in alike if each.size <= _MOST_ALIKE and each is not runs]
            if alike:
                runs = _Runs(*map(_with_alike, runs, zip(*alike, strict=True)))
                count = count or runs.size
        if count:
            rarity = log((size + _UNSEEN) / (count + 0.5)) / 4
            share *= weights.light if term in light else _share(term, weights)
            matches.append(Match(term, share * rarity**weights.rarity, *runs))
    matches.sort(key=lambda match: -match.weight)
    del matches[_MOST_TERMS:]
    # Between a sum and a mean: more terms give more evidence, but do not drown other signals.
    scale = (3 / max(0.5, sum([match.weight for match in matches]))) ** 0.5
    return [Match(term, weight * scale, *runs) for term, weight, *runs in matches]


def _with_alike(own: Sequence[int], others: Sequence[Sequence[int]]) -> Sequence[int]:
    extra = {posting >> CODE_BITS << CODE_BITS | ALIKE for run in others for posting in run}
    return sorted([*own, *extra]) if extra else own


def _share(term: str, weights: Weights) -> float:
    if is_pair(term):
        return (
            weights.pair
            * (1 if STOP_TERMS.isdisjoint(term) else weights.light)
            * (weights.light if cues.LIGHT.issuperset(term) else 1)
        )
    return weights.light if term in cues.LIGHT else 1
