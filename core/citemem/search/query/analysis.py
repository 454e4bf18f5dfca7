"""What a query asks for, read from its words and from what the index knows of them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from citemem.index import document, word_lists
from citemem.index.keys import SEQ_BITS
from citemem.index.languages import function_terms
from citemem.index.terms import STOP_TERMS, terms
from citemem.search.query.dates import named_period

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from datetime import datetime

    from citemem.protocols.index import Index
    from citemem.protocols.retriever import Query

_MOST_NAMES = 32
_MOST_DATED = 400
_SHORT_QUESTION = 200
_CLAUSE = r"(?:^|[,.] )"
_EXPECTS = re.compile(
    rf"({_CLAUSE}when\b|how long\b|wh(?:at|ich) (?:year|month|day|date)\b|时候|哪天|哪年|多久)"
    r"|(how (?:many|much|old|often|big)\b|多少|几)"
    rf"|({_CLAUSE}(?:\w+ )?wh(?:ere|ich|o)\b| (?:names?|called|titles?|city|countr(?:y|ies))\b)"
    r"|(\b(?:why|cause[ds]?|reason|wrong|fix(?:ed)?)\b|为什么|原因)"
)
"""Questions for a time, an amount, a name and a cause."""
_EXPECTED_FLAGS = (0, document.TIMED, document.NUMBERED, document.NAMING, document.EXPLAINS)
_ABOUT_ASSISTANT = re.compile(
    r"\bdid you\b|\byou (?:said|told|gave|wrote|\w\w\w+ed)\b|\bw(?:as|ere) your\b"
    r"|你(?:之前|上次|说|建议|推荐)"
)
_POLITE_REQUEST = re.compile(r"\b(?:can|could) (?:you|we) (?!(?:please )?(?:tell|rem|recall))")
_LABELS = (document.PROSE_LABEL, document.TRAFFIC_LABEL, document.ASSISTANT_LABEL)


@dataclass(slots=True)
class Question:
    text: str
    now: datetime
    terms: list[str]
    """Every term of the query, stop words too."""
    sought: list[str]
    """The distinct terms that are looked for."""
    is_keywords: bool
    """It is keywords, not a sentence."""
    is_lookup: bool
    """It is a word or two, so a message must hold one, or answer a question that does."""
    about_user: bool
    """It says "I" or "my", and names no speaker."""
    about_assistant: bool
    """It asks what "you" said or did."""
    expects: int
    """The flag of the shape that an answer would have."""
    kinds: list[str]
    """Those that are asked for, and that the store has."""
    size: int
    """How many entries, and messages with prose, are searched."""
    has_traffic: bool
    with_agent: bool
    """Most messages are tool calls or output, as they are with a coding agent."""
    between_people: bool
    """Named speakers are people talking to each other, rather than to an assistant."""
    skipped: range
    """The keys of the messages that the model can still see."""
    speakers: dict[str, int]
    """Those that it names, in order, with how many messages each has."""
    grammar: Collection[str]
    """Its stop words and endings, in a language other than English."""
    spans: Sequence[tuple[int, int]] = ()
    """The period that it names."""
    period_terms: Collection[str] = ()
    dated: Sequence[int] = ()
    """The latest keys within the period."""

    @property
    def kind(self) -> tuple[int, bool, bool]:
        """What decides which form of message is likely to answer it."""
        return self.expects, self.about_user, self.about_assistant


def analyse(query: Query, index: Index) -> Question:
    all_terms = terms(query.text)
    sought = _sought(all_terms)
    tally = index.tally([*query.kinds, *_LABELS, *_name_labels(sought)])
    kinds = [kind for kind in query.kinds if kind in tally]
    speakers = {term: tally["@" + term] for term in sought if "@" + term in tally}
    lowered = query.text.lower()
    expected = _EXPECTS.search(lowered)
    words = len(query.text.split())
    is_keywords = (
        bool(query.keywords)
        or (len(all_terms) <= 7 and STOP_TERMS.isdisjoint(all_terms))
        or (words == 1 and query.text.isascii())
    )
    sizes = tally | {"message": tally.get(document.PROSE_LABEL, 0)}
    traffic = tally.get(document.TRAFFIC_LABEL, 0) if "message" in kinds else 0
    question = Question(
        query.text,
        query.now,
        all_terms,
        sought,
        is_keywords=is_keywords,
        is_lookup=is_keywords and words <= 2 and not expected and not query.for_recall,
        about_user=not speakers and not word_lists.MYSELF.isdisjoint(all_terms),
        about_assistant=bool(_ABOUT_ASSISTANT.search(lowered)),
        expects=_EXPECTED_FLAGS[expected.lastindex or 0] if expected else 0,
        kinds=kinds,
        size=sum([sizes[kind] for kind in kinds]),
        has_traffic=traffic > 0,
        with_agent=2 * traffic > tally.get("message", 0),
        between_people=bool(speakers) or document.ASSISTANT_LABEL not in tally,
        skipped=skipped_keys(query.skip, index),
        speakers=speakers,
        grammar=function_terms(query.text),
    )
    if kinds and (period := named_period(query.text, query.now)):
        dated = [key for span in period.spans for key in index.during(*span, kinds, _MOST_DATED)]
        question.spans = period.spans
        question.dated = [key for key in dated if key not in question.skipped]
        question.period_terms = terms(period.words) if question.dated else ()
    return question


def is_short_question(text: str) -> bool:
    """Whether one hit may answer the text outright, as it would not a request for work."""
    text = text.rstrip()
    asks = len(text) <= _SHORT_QUESTION and text.endswith(("?", "？"))
    return asks and not _POLITE_REQUEST.search(text.lower())


def speakers_in(text: str, index: Index) -> list[str]:
    """The terms of the text that are a speaker's name."""
    return [label[1:] for label in index.tally(_name_labels(_sought(terms(text))))]


def skipped_keys(skip: tuple[str, int] | None, index: Index) -> range:
    """The keys that `Query.skip` stands for."""
    if not skip or (number := index.number(skip[0])) is None:
        return range(0)
    return range((number << SEQ_BITS) + skip[1], number + 1 << SEQ_BITS)


def _sought(all_terms: list[str]) -> list[str]:
    distinct = dict.fromkeys(all_terms)
    return [term for term in distinct if term not in STOP_TERMS] or list(distinct)


def _name_labels(sought: list[str]) -> list[str]:
    return ["@" + term for term in sought[:_MOST_NAMES]]
