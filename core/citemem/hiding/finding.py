"""Finding the sentences that carry an entry's claim: its evidence, and its restatements."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from citemem.hiding.matching import Match, Sentence
from citemem.hiding.words import claim_of, search_terms, words_of
from citemem.model.citation import Citation, digest_of
from citemem.model.entry import Entry
from citemem.model.link import TELLING, Claim, Mark
from citemem.model.message import Message
from citemem.text.cuts import Span
from citemem.text.sentences import overlap, sentences

if TYPE_CHECKING:
    from citemem.protocols.store import Reader

_BODY_SENTENCES = 50
_BODY_WEIGHT = 3.0
"""A lighter sentence of a lesson's or note's body, such as a command, is no claim of its own."""
_LONGEST_SENTENCE = 400
_LONGEST_TURN = 200
_MOST_HALVES = 3
_LONG_NUMBER = r"(?<![\d-])(?!\d{4}-\d\d-)\d(?:[ -]?\d){8,}"
_PART_OF_LONG_LINE = re.compile(r"\S.{0,300}(?:$|[,;，；]|\\n)|\S.{0,300}(?=\s)|\S.{0,300}")
_NEW_STATEMENT = (
    r"(?i)(?<=[,;])\s+(?=(?:(?:and|but|also|plus|that|oh),? )*(?:i|my|you|your)\b)"
    r"|\s+(?=(?:and|but)(?: also| that)? (?:i|my|you|your)\b)|(?<=;)\s+|(?<=；)"
    r"|(?<=[，,])(?=另外|还有|還有|顺便|对了|而且|[我你您]|女儿|儿子|妈妈|爸爸|老[婆公])"
)
_DEPENDS = r"(?i)\W*(?:(?:since|as|because|given|if|with|when)\b|因为|既然|考虑|如果)"
_REMARK = r"(?i:it|this|that)(?:['’]s| is)(?: very| really| so)? [a-z]+\W*$"
_REFERS_BACK = r"(?i)\b(?:it|there|him|her|them|he|she|they|this|why)\b|[他她它]|那里|那儿"


class Found(NamedTuple):
    message: Message
    span: Span
    """Of the message's whole text."""
    match: Match

    @property
    def text(self) -> str:
        return self.message.whole.text[slice(*self.span)]

    @property
    def mark(self) -> Mark:
        return Mark.of(self.message, self.span)


def statements(entry: Entry) -> list[str]:
    """The sentences in which an entry makes its claim."""
    heading = [text for part in (entry.heading, entry.wording) for text in _without_remarks(part)]
    body = [] if entry.text == entry.heading else _sentence_texts(entry.text)[:_BODY_SENTENCES]
    weighty = [text for text in body if claim_of(text).weight >= _BODY_WEIGHT]
    return list(dict.fromkeys([*heading, *weighty]))


def inner_claims(statement: str) -> list[str]:
    """Those that a statement joins, as "Is vegan and lives in Leeds" does, and its long numbers.

    A phone or account number may be repeated without its spaces.
    """
    parts = re.split(r",\s+(?:and )?|\s+and\s+|[，；;]", statement)
    numbers = [re.sub(r"\D", "", number) for number in re.findall(_LONG_NUMBER, statement)]
    return [*(parts if 1 < len(parts) <= _MOST_HALVES else []), *numbers]


def sentences_of(message: Message) -> Iterator[tuple[Span, Sentence]]:
    """Those of its whole text. A long line, as of tool output, comes in pieces."""
    text = message.whole.text
    for start, end in sentences(text):
        spans = [(start, end)]
        if end - start > _LONGEST_SENTENCE:
            spans = [piece.span() for piece in _PART_OF_LONG_LINE.finditer(text, start, end)]
        for span in spans:
            yield span, Sentence(text[slice(*span)], message.role, message.name)


def carrying(
    message: Message, claims: Collection[Claim], *, in_reply: bool = False
) -> Iterator[Found]:
    """The sentences that match any of the claims at all."""
    for span, sentence in sentences_of(message):
        yield from matches(message, span, sentence, claims, in_reply=in_reply)


def matches(
    message: Message,
    span: Span,
    sentence: Sentence,
    claims: Collection[Claim],
    *,
    in_reply: bool = False,
) -> Iterator[Found]:
    """For each claim that a sentence matches, the parts of it that do."""
    for claim in claims:
        if match := sentence.match(claim, in_reply=in_reply):
            parts = _parts(message, span) if match > Match.WEAK else []
            narrower = _covering(message, parts, [claim]) if len(parts) > 1 else []
            yield from (Found(message, part, match) for part in narrower or [span])


def cited(reader: Reader, citation: Citation) -> list[Message]:
    """Nothing, unless the messages are still those that were cited."""
    if not citation.digest:
        return []
    messages = reader.messages(citation.session, citation.start, citation.end)
    return messages if digest_of(messages) == citation.digest else []


def evidence(
    entry: Entry, citation: Citation, messages: Sequence[Message], *, guess: bool = True
) -> list[Found]:
    """The quoted sentences of the cited messages, or else the user's that best fit the claim.

    If none has a word of it, as after a translation, any statement could be the source. Without
    `guess`, only one that stands alone is taken for it.
    """
    if citation.quote:
        quoted = [part for part in all_parts(messages[0]) if overlap(part, citation.quote)]
        return [Found(messages[0], part, Match.CLEAR) for part in quoted]
    claims = list(map(claim_of, statements(entry)))
    said = [message for message in messages if message.role == "user"]
    fitting = [(m, part) for m in said for part in _covering(m, all_parts(m), claims)]
    stated = [
        (message, part)
        for message in ([] if fitting else said)
        for part in all_parts(message)
        if not Sentence(message.whole.text[slice(*part)]).is_question
    ]
    chosen = stated if guess or len(stated) == 1 else []
    return [Found(message, span, Match.CLEAR) for message, span in fitting or chosen]


def replies(reader: Reader, message: Message) -> list[Message]:
    """The assistant's first and last message after this one in its turn."""
    later = reader.messages(message.session, message.seq + 1, message.seq + _LONGEST_TURN)
    turn = takewhile(lambda each: each.turn == message.turn, later)
    answers = [each for each in turn if each.role == "assistant"]
    return answers[:1] + answers[1:][-1:]


def heaviest_words(texts: Iterable[str]) -> set[str]:
    """For each text, the start of the word that a restatement is likeliest to have."""
    found: set[str] = set()
    for text in texts:
        terms, words = search_terms(text), claim_of(text).words
        weighed = [(word.weight, len(terms[word.keys[0]]), terms[word.keys[0]]) for word in words]
        found.update(term for _, _, term in sorted(weighed)[-1:])
    return found


def _without_remarks(text: str) -> list[str]:
    """Its sentences, less any such as "Thanks!" beside one that has a subject of its own."""
    texts = _sentence_texts(text)
    telling = [
        each
        for each in texts
        if any(word.weight >= TELLING for word in words_of(each)) and not re.match(_REMARK, each)
    ]
    return telling or texts


def _sentence_texts(text: str) -> list[str]:
    return [text[slice(*span)] for span in sentences(text)]


def all_parts(message: Message) -> list[Span]:
    return [part for span, _ in sentences_of(message) for part in _parts(message, span)]


def _parts(message: Message, sentence: Span) -> list[Span]:
    """A sentence, split where a statement begins that can stand without the one before it."""
    start, end = sentence
    text, parts, first = message.whole.text[start:end], [], 0
    for gap in re.finditer(_NEW_STATEMENT, text):
        if first < gap.start() and gap.end() < len(text):
            if re.match(_DEPENDS, text[first:]) or re.search(_REFERS_BACK, text[gap.end() :]):
                continue
            parts.append((start + first, start + gap.start()))
            first = gap.end()
    return [*parts, (start + first, end)]


def _covering(message: Message, spans: list[Span], claims: Iterable[Claim]) -> list[Span]:
    """For each claim, the spans that fit it best, and then any that have more of its words."""
    parts = {span: Sentence(message.whole.text[slice(*span)], message.role) for span in spans}
    chosen: set[Span] = set()
    for claim in claims:
        shared = {span: set(part.shared(claim)) for span, part in parts.items()}
        weights = {span: sum(word.weight for word in words) for span, words in shared.items()}
        missing = {word for word in claim.words if word.weight >= TELLING}
        for span in sorted(spans, key=weights.__getitem__, reverse=True):
            if missing & shared[span] or parts[span].match(claim) >= Match.LIKELY:
                chosen.add(span)
                missing -= shared[span]
    return sorted(chosen)
