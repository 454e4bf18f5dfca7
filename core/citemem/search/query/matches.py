"""A question's terms, each with its weight, its postings and those of terms like it."""

from __future__ import annotations

from bisect import bisect_left
from itertools import chain
from math import log, sqrt
from typing import TYPE_CHECKING, NamedTuple

from citemem.index import word_lists
from citemem.index.document import INSTRUCTION_TERM, PREFERENCE_TERM, traffic_term
from citemem.index.keys import CODE_BITS
from citemem.index.terms import STOP_TERMS, is_pair
from citemem.search.query import spelling, thesaurus
from citemem.search.query.forms import word_forms_in_index

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from citemem.protocols.index import Index
    from citemem.search.query.analysis import Question

MOST_TERMS = 24
_MOST_RESPELT = 4
_MOST_ALIKE = 200
"""A term with more postings than this neither needs similar terms nor serves as one."""
_MOST_MEANT, _MOST_MEANT_BETWEEN_PEOPLE = 600, 60
"""The same for the thesaurus. An assistant's long replies make even a telling word common."""
_STOP_WORD_SHARE = 0.02
_UNSEEN = 50
"""Imagined documents without the term, so that rarity means something in a new store."""
_LIGHT = 0.6
"""The share of its weight that a word keeps if it says little, or is a speaker's name."""
_FAINT = 0.2
"""The same for the words of a date, and for another language's stop words."""
_PAIR = 0.4
"""The same for two adjacent Chinese or Japanese characters, which also count singly."""
_IN_TRAFFIC = 0.1
"""How much a term's use in tool traffic makes it common."""
_RESPELT = 0.7
"""The share of its weight that an unknown word keeps, once it is taken for a slip."""


class Match(NamedTuple):
    term: str
    weight: float
    prose: Sequence[int]
    """Its postings in entries, and in what people and the assistant wrote."""
    traffic: Sequence[int]
    alike: list[Sequence[int]]
    """The postings of near spellings, compounds, and words that often stand for it."""


class Matches(NamedTuple):
    found: list[Match]
    """The terms that the index has, or has something like, weightiest first."""
    unknown_weight: float
    """The weight that a term would have if only one document had it."""
    standing: list[int]
    """The keys of the user's standing instructions, and of preferences told to an assistant."""
    postings: dict[str, Sequence[int]]
    """All that were read, by term."""


def find_matches(question: Question, index: Index, also: Collection[str] = ()) -> Matches:
    """`also` are other terms to read, since each trip to a database takes time."""
    sought = question.sought
    forms = word_forms_in_index(question.text, index)
    in_traffic = [traffic_term(term) for term in sought] if question.has_traffic else []
    others = chain(*forms.related.values(), *forms.same.values())
    marks = [INSTRUCTION_TERM] if question.between_people else [INSTRUCTION_TERM, PREFERENCE_TERM]
    runs = _postings([*sought, *others, *in_traffic, *marks, *also], question, index)
    for term, inflections in forms.same.items():
        runs[term] = sorted(chain(*[runs.get(each, ()) for each in (term, *inflections)]))
    spellings = _spellings(question, runs, index)
    most = _MOST_MEANT_BETWEEN_PEOPLE if question.between_people else _MOST_MEANT
    meant = {t: _meant_by(t, question) for t in sought if len(runs.get(t, ())) <= most}
    if unread := set(chain(*spellings.values(), *meant.values())) - runs.keys():
        runs |= _postings(unread, question, index)

    # A stop list may hold a noun, but a listed word that is also common is surely a stop word.
    common = max(_MOST_ALIKE, _STOP_WORD_SHARE * question.size)
    telling = [t for t in sought if t not in question.grammar or len(runs.get(t, ())) <= common]
    weighed = []
    for term in telling or sought:
        prose, traffic = runs.get(term, ()), runs.get(traffic_term(term), ())
        share, alike = _share(term, question), []
        if len(prose) <= _MOST_ALIKE and (term in spellings or term in forms.related):
            alike = [runs[each] for each in spellings.get(term, ()) if each in runs]
            if alike and not prose and not traffic:
                prose, share = max(alike, key=len), share * _RESPELT
            alike += [runs[each] for each in forms.related.get(term, ()) if each in runs]
            alike = [run for run in alike if len(run) <= _MOST_ALIKE and run is not prose]
        alike += [runs[t] for t in meant.get(term, ()) if t in runs and len(runs[t]) <= most]
        count = len(prose) + _IN_TRAFFIC * len(traffic) or sum(map(len, alike))
        if count and not _is_only_a_speaker(term, question):
            weighed.append((share * _rarity(count, question.size), term, (prose, traffic, alike)))
    weighed.sort(key=lambda each: -each[0])
    del weighed[MOST_TERMS:]
    # Between a sum and a mean: more terms give more evidence, but do not drown other signals.
    scale = sqrt(3 / max(0.5, sum([each[0] for each in weighed])))
    found = [Match(term, weight * scale, *rest) for weight, term, rest in weighed]
    standing = [posting >> CODE_BITS for mark in marks for posting in runs.get(mark, ())]
    return Matches(found, scale * _rarity(1, question.size), standing, runs)


def _meant_by(term: str, question: Question) -> Collection[str]:
    says_little = term in word_lists.LIGHT or term in question.grammar or term in question.speakers
    return () if says_little else thesaurus.related(term)


def _rarity(count: float, size: int) -> float:
    """The weight of a term that `count` of `size` documents hold. About 1 for a rare one."""
    # The root, because the rarest word of a question is often only an unusual way to put it.
    return sqrt(log((size + _UNSEEN) / (min(max(count, 1), size) + 0.5)) / 4)


def outside(run: Sequence[int], skipped: range) -> Sequence[int]:
    """The postings, less those of the skipped keys."""
    start = bisect_left(run, skipped.start << CODE_BITS)
    end = bisect_left(run, skipped.stop << CODE_BITS, start)
    if end == len(run):
        return run[:start]
    return run if start == end else [*run[:start], *run[end:]]


def _postings(terms: Collection[str], question: Question, index: Index) -> dict[str, Sequence[int]]:
    runs = index.postings(terms, question.kinds)
    if not question.skipped:
        return runs
    return {term: left for term, run in runs.items() if (left := outside(run, question.skipped))}


def _spellings(
    question: Question, runs: dict[str, Sequence[int]], index: Index
) -> dict[str, list[str]]:
    """Other spellings of the rarest words, which may be slips or unusual forms."""
    counts = {term: len(runs.get(term, ())) for term in question.sought}
    rare = [
        term
        for term, count in counts.items()
        if count <= 3 + question.size // 1000
        and spelling.is_word(term)
        and _share(term, question) == 1
    ]
    rare = sorted(rare, key=counts.__getitem__)[:_MOST_RESPELT]
    return spelling.similar({term: counts[term] > 0 for term in rare}, index)


def _is_only_a_speaker(term: str, question: Question) -> bool:
    """Between a few speakers, a name in a text marks only what the others said to its bearer."""
    is_main_speaker = 4 * question.speakers.get(term, 0) > question.size > 100
    return is_main_speaker and len(question.sought) > len(question.speakers)


def _share(term: str, question: Question) -> float:
    """How much of its rarity a term is worth."""
    if term in question.period_terms or term in question.grammar:
        return _FAINT
    if is_pair(term):
        idle = sum([character in STOP_TERMS or character in word_lists.LIGHT for character in term])
        return _PAIR * (1, _LIGHT, _FAINT)[idle]
    return _LIGHT if term in word_lists.LIGHT or term in question.speakers else 1
