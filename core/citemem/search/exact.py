"""What a query names outright: by an id, a ref, a note's name or a keyword."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from citemem.index.document import keyword_part_term
from citemem.index.keys import CODE_BITS
from citemem.index.terms import content_terms, keyword_term
from citemem.model.entry import Hit
from citemem.search.keywords import asked_keywords

if TYPE_CHECKING:
    from collections.abc import Sequence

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


def with_keywords(query: Query, question: Question, index: Index) -> dict[int, int]:
    """The keys of the entries that have a keyword or tag of the query, and how many each has."""
    kinds = [kind for kind in question.kinds if kind != "message"]
    if not kinds:
        return {}
    whole = asked_keywords(query) if question.is_keywords else {keyword_term(query.text)}
    in_sentence = not question.is_keywords and "lesson" in kinds
    parts = [keyword_part_term(term) for term in question.sought] if in_sentence else []
    runs = index.postings([*whole, *parts], kinds)
    found = Counter(posting >> CODE_BITS for term in whole for posting in runs.get(term, ()))
    found.update(_in_sentence([runs[part] for part in parts if part in runs], question, index))
    return found


def _in_sentence(runs: list[Sequence[int]], question: Question, index: Index) -> list[int]:
    """The lessons with a keyword whose terms are all in the sentence, the rarest first."""
    rarity: dict[int, float] = {}
    for run in runs:
        # A keyword that many lessons share singles out none of them.
        for posting in run if len(run) <= _MOST_SHARING else ():
            rarity[posting >> CODE_BITS] = rarity.get(posting >> CODE_BITS, 0) + 1 / len(run)
    sought = set(question.sought)
    matching = [
        (rarity[key], hit.updated, hit.id, key)
        for key, hit in (index.hits(rarity) if rarity else {}).items()
        if hit.kind == "lesson"
        and any(sought >= (content_terms(keyword) or {""}) for keyword in hit.keywords)
    ]
    return [key for *_, key in sorted(matching, reverse=True)[:_MOST_LESSONS]]
