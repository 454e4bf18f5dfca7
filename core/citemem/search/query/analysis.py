"""What a query asks for, read from its words and from what the index knows of them."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import chain
from math import log
from typing import TYPE_CHECKING, NamedTuple

from citemem.index import word_lists
from citemem.index.document import ALIKE, NAMING, NUMBERED, TIMED
from citemem.index.keys import CODE_BITS, SEQ_BITS
from citemem.index.languages import function_terms
from citemem.index.terms import STOP_TERMS, is_pair, keyword_term, terms
from citemem.search.keywords import asked_keywords
from citemem.search.query import spelling
from citemem.search.query.dates import named_period
from citemem.search.query.forms import Forms, word_forms_in_index

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.search.lexical.weights import Weights

_MOST_TERMS = 32
_MOST_RESPELT = 4
_MOST_ALIKE = 200
"""A term with more postings than this neither needs similar terms nor serves as one."""
_MOST_DATED = 400
_RESPELT = 0.7
_UNSEEN = 50
"""Imagined documents without the term, so that rarity means something in a new store."""
_CLAUSE = r"(?:^|[,.] )"
_EXPECTS = re.compile(
    rf"({_CLAUSE}when\b|how long\b|wh(?:at|ich) (?:year|month|day|date)\b|时候|哪天|哪年|多久)"
    r"|(how (?:many|much|old|often|big)\b|多少|几)"
    rf"|({_CLAUSE}(?:\w+ )?wh(?:ere|ich|o)\b| (?:names?|called|titles?|city|countr(?:y|ies))\b)"
)
"""Questions for a time, an amount and a name."""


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
    """The distinct terms that are looked for."""
    terse: bool
    """It is keywords, not a sentence."""
    lookup: bool
    """It is a word or two, so a message must hold one, or answer a question that does."""
    expects: int
    """The flag of the shape that an answer would have."""
    size: int
    """How many documents are searched."""
    skipped: range
    speakers: dict[str, int]
    """Those that it names, in order, with how many messages each has."""
    grammar: Collection[str] = ()
    """Its stop words and endings, in a language other than English."""
    spans: Sequence[tuple[int, int]] = ()
    """The period that it names."""
    period_terms: Collection[str] = ()
    dated: Sequence[int] = ()
    """The latest keys within the period."""
    matches: Sequence[Match] = ()
    """The terms that were found, weightiest first."""
    unmatched: float = 0
    """The weight that a term would have if only one document had it."""
    keywords: Sequence[Sequence[int]] = ()
    """The postings of each exact keyword or tag."""

    def share(self, bits: int) -> float:
        """The share of all the matches' weight in those whose bits are set."""
        weights = [match.weight for match in self.matches]
        return bits and sum([w for bit, w in enumerate(weights) if bits >> bit & 1]) / sum(weights)


class _Runs(NamedTuple):
    messages: Sequence[int] = ()
    entries: Sequence[int] = ()

    @property
    def size(self) -> int:
        return len(self.messages) + len(self.entries)


_NONE = _Runs()


def read(query: Query, index: Index, weights: Weights) -> Question:
    said = terms(query.text)
    sought = _sought(said)
    tally = index.tally([*query.kinds, *_labels(sought)])
    kinds = [kind for kind in query.kinds if kind in tally]
    expected = _EXPECTS.search(query.text.lower())
    words = len(query.text.split())
    plain = len(said) <= 7 and STOP_TERMS.isdisjoint(said)
    terse = plain or bool(query.keywords) or (words == 1 and query.text.isascii())
    question = Question(
        said,
        sought,
        terse=terse,
        lookup=terse and words <= 2 and not expected and not query.for_recall,
        expects=(TIMED, NUMBERED, NAMING)[(expected.lastindex or 1) - 1] if expected else 0,
        size=sum([tally[kind] for kind in kinds]),
        skipped=_skipped(query, index),
        speakers={term: tally["@" + term] for term in sought if "@" + term in tally},
        grammar=function_terms(query.text),
    )
    if not kinds:
        return question
    if period := named_period(query.text, query.now):
        dated = [key for span in period.spans for key in index.during(*span, kinds, _MOST_DATED)]
        question.spans = period.spans
        question.dated = [key for key in dated if key not in question.skipped]
        question.period_terms = terms(period.words) if question.dated else ()

    source = _Source(index, kinds, question.skipped)
    keywords = sorted(asked_keywords(query)) if question.terse else [keyword_term(query.text)]
    alike = [each for term in sought for each in word_lists.ALIKE.get(term, ())]
    forms = word_forms_in_index(query.text, index)
    alike += [each for by_term in forms for others in by_term.values() for each in others]
    found = source.runs(sought + alike, keywords)
    question.keywords = [found[keyword].entries for keyword in keywords if keyword in found]
    _weigh(question, found, forms, source, weights)
    return question


def speakers_in(text: str, index: Index) -> list[str]:
    """The terms of the text that are a speaker's name."""
    return [label[1:] for label in index.tally(_labels(_sought(terms(text))))]


def _sought(said: list[str]) -> list[str]:
    distinct = dict.fromkeys(said)
    return [term for term in distinct if term not in STOP_TERMS] or list(distinct)


def _labels(sought: list[str]) -> list[str]:
    return ["@" + term for term in sought[:_MOST_TERMS]]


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


def _weigh(
    question: Question, found: dict[str, _Runs], forms: Forms, source: _Source, weights: Weights
) -> None:
    size, speakers = question.size, question.speakers
    for term, others in forms.same.items():
        inflected = [found[each] for each in (term, *others) if each in found]
        found[term] = _Runs(*[sorted(chain(*runs)) for runs in zip(*inflected, strict=True)])
    counts = {term: found[term].size if term in found else 0 for term in question.sought}
    rare = [
        term
        for term, count in counts.items()
        if count <= 3 + size // 1000
        and spelling.is_word(term)
        and term not in question.grammar
        and not (term in word_lists.LIGHT or term in speakers or term in question.period_terms)
    ]
    rare = sorted(rare, key=counts.__getitem__)[:_MOST_RESPELT]
    spellings = spelling.similar({term: counts[term] > 0 for term in rare}, source.source)
    found.update(source.runs({each for near in spellings.values() for each in near} - found.keys()))
    for term, others in forms.related.items():
        spellings[term] = spellings.get(term, []) + others

    weighed = []
    for term, count in counts.items():
        runs, share = found.get(term, _NONE), _share(term, question, weights)
        if count <= _MOST_ALIKE and (spellings.get(term) or term in word_lists.ALIKE):
            respelt = [found[each] for each in spellings.get(term, ()) if each in found]
            if respelt and not count:
                runs, share = max(respelt, key=lambda runs: runs.size), share * _RESPELT
                count = runs.size
            alike = respelt + [
                found[each] for each in word_lists.ALIKE.get(term, ()) if each in found
            ]
            if alike := [each for each in alike if each.size <= _MOST_ALIKE and each is not runs]:
                runs = _Runs(*map(_with_alike, runs, zip(*alike, strict=True)))
                count = count or runs.size
        if 4 * speakers.get(term, 0) > size > 100 and len(counts) > len(speakers) + 1:
            # Between a few speakers, a name marks only what the others said to its bearer.
            runs = _Runs((), runs.entries)
        if count and (runs.messages or runs.entries):
            weighed.append((share * _rarity(count, size, weights), term, runs))
    weighed.sort(key=lambda each: -each[0])
    del weighed[_MOST_TERMS:]
    # Between a sum and a mean: more terms give more evidence, but do not drown other signals.
    scale = (3 / max(0.5, sum([each[0] for each in weighed]))) ** 0.5
    question.matches = [Match(term, weight * scale, *runs) for weight, term, runs in weighed]
    question.unmatched = scale * _rarity(1, size, weights)


def _rarity(count: int, size: int, weights: Weights) -> float:
    return float((log((size + _UNSEEN) / (min(count, size) + 0.5)) / 4) ** weights.rarity)


def _with_alike(own: Sequence[int], others: Sequence[Sequence[int]]) -> Sequence[int]:
    extra = {posting >> CODE_BITS << CODE_BITS | ALIKE for run in others for posting in run}
    return sorted([*own, *extra]) if extra else own


def _share(term: str, question: Question, weights: Weights) -> float:
    """How much of its rarity a term is worth."""
    if term in question.period_terms or term in question.grammar:
        return weights.light**2
    if is_pair(term):
        idle = sum([character in STOP_TERMS or character in word_lists.LIGHT for character in term])
        return weights.pair * weights.light**idle
    return weights.light if term in word_lists.LIGHT or term in question.speakers else 1
