"""What a query names outright: by an id, a ref, a note's name or a keyword."""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from citemem.index.document import keyword_part_term
from citemem.index.keys import CODE_BITS
from citemem.index.terms import content_terms, keyword_term
from citemem.model.entry import Hit
from citemem.search.keywords import asked_keywords

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query
    from citemem.protocols.store import Reader
    from citemem.search.query.analysis import Question

_REF = re.compile(r"([\w.:~-]+)#(\d{1,8})\b")
_ID = re.compile(r"\b(?:\w+(?:[-_]\w+)+|[0-9a-f]{8})\b", re.ASCII)
"""Within a sentence, a plain word is not taken for a note's name."""
_MOST_IDS = 8
_MOST_SHARING = 8
_MOST_LESSONS = 3
"""More than this many lessons with a keyword of a sentence have to earn their places."""


def named(query: Query, question: Question, reader: Reader) -> list[Hit]:
    """The messages and entries whose ref, id or name is in the query."""
    found: list[Hit] = []
    text = query.text.strip()
    if "#" in text and "message" in question.kinds:
        for handle, seq in _REF.findall(text)[:_MOST_IDS]:
            if session := reader.session_named(handle):
                found += reader.messages(session, int(seq), int(seq))
    if question.kinds != ["message"]:
        ids = [text, text.lower()] if len(text.split()) == 1 else []
        ids += [*query.keywords[:_MOST_IDS], *_ID.findall(text)[:_MOST_IDS]]
        found += filter(None, map(reader.entry, dict.fromkeys(ids)))
    return found


class KeywordTerms(NamedTuple):
    """The terms by which a query finds entries' keywords and tags."""

    whole: Collection[str]
    parts: Collection[str]
    """For a sentence: each of its terms, as a part of a lesson's keyword."""

    @classmethod
    def of(cls, query: Query, question: Question) -> KeywordTerms:
        if question.kinds == ["message"]:
            return cls((), ())
        if question.is_keywords:
            return cls(asked_keywords(query), ())
        parts = map(keyword_part_term, question.sought) if "lesson" in question.kinds else ()
        return cls([keyword_term(query.text)], list(parts))

    def entries(
        self, postings: Mapping[str, Sequence[int]], question: Question, index: Index
    ) -> dict[int, int]:
        """The keys of the entries that have one, and how many each has."""
        found = Counter(each >> CODE_BITS for term in self.whole for each in postings.get(term, ()))
        if runs := [postings[part] for part in self.parts if part in postings]:
            found.update(_in_sentence(runs, question, index))
        return found


def _in_sentence(runs: list[Sequence[int]], question: Question, index: Index) -> list[int]:
    """The lessons with a keyword whose terms are all in the sentence, the rarest first."""
    rarity: dict[int, float] = {}
    for run in runs:
        # A keyword that many lessons share singles out none of them.
        for posting in run if len(run) <= _MOST_SHARING else ():
            rarity[posting >> CODE_BITS] = rarity.get(posting >> CODE_BITS, 0) + 1 / len(run)
    sought, found = set(question.sought), list[int]()
    for _, equally_rare in groupby(
        sorted(rarity, key=rarity.__getitem__, reverse=True), rarity.get
    ):
        matching = [
            (hit.updated, hit.id, key)
            for key, hit in index.hits(list(equally_rare)).items()
            if hit.kind == "lesson"
            and any(sought >= (content_terms(keyword) or {""}) for keyword in hit.keywords)
        ]
        found += [key for *_, key in sorted(matching, reverse=True)]
        if len(found) >= _MOST_LESSONS:
            break
    return found[:_MOST_LESSONS]
