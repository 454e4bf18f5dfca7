"""The evidence behind a quote: the user's sentences, and what those answer or agree to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from citemem import clock
from citemem.entries import speech
from citemem.entries.clauses import clauses, words
from citemem.entries.pasted import has_address
from citemem.entries.quotes import Excerpt
from citemem.entries.resolved_dates import with_dates_of
from citemem.entries.restating import restates, stays_within
from citemem.index.claims import related, shared_words
from citemem.model.message import Message
from citemem.text.measure import one_line
from citemem.text.sentences import Span, covering, overlap, sentences

_ALTERNATIVES = re.compile(r"[^,;:，]*(?:\bor\b|还是).*", re.IGNORECASE)
_ENGLISH = re.compile(r"\b(?:you|your|the|that|shall|should|want|which|what|is)\b", re.IGNORECASE)
_MOST_QUESTION_WORDS = 12
_MOST_REMEMBERED_CHARS = 400


@dataclass(frozen=True)
class Evidence:
    quote: Excerpt
    said: Sequence[Excerpt]
    """The user's sentences that the quote lies in, or a trusted tool's."""
    asked: Excerpt | None = None
    """The assistant's words that they respond to."""
    stance: speech.Stance | None = None

    @property
    def statement(self) -> str:
        """What the user said themselves."""
        return " ".join(one_line(excerpt.text) for excerpt in self.said)

    @property
    def accepted(self) -> str:
        """All that the user said or agreed to."""
        if self.asked is None or self.stance == "declines":
            return self.statement
        return f"{self.asked.text}\n{self.statement}"

    @property
    def own_sentence(self) -> str:
        """The evidence as a line that stands alone, or "" if it says nothing by itself."""
        if self.asked and self.stance != "declines":
            line = f"(In reply to: {one_line(self.asked.text)}) {self.statement}"
        elif self.stance is None or len(clauses(self.statement)) > 1:
            line = self.statement
        else:
            return ""
        name = self.quote.message.name
        return f"({name}) {line}" if name else line

    @property
    def excerpts(self) -> list[Excerpt]:
        return [*([self.asked] if self.asked else []), self.quote]

    def backs(self, claim: str, zone: tzinfo | None) -> bool:
        """Whether the claim says no more than this evidence."""
        message = self.quote.message
        if message.name and message.role == "user":
            claim = re.sub(rf"^{re.escape(message.name)}(?:'s)?(?![a-z])", "", claim)
        statement = with_dates_of(claim, self.statement, clock.local(message.at, zone).date())
        if message.role == "tool":  # its output is data, not sentences
            return bool(words(claim)) and stays_within(claim, [statement])
        if self.stance not in ("agrees", "declines") and restates(claim, statement):
            return True
        if self.asked is None or not words(claim):
            return False
        asked = self.asked.text
        if self.stance == "declines":  # "Do you eat meat?" "No."
            return restates(claim, f"not {asked}")
        if self.stance == "answers":
            asked = _ALTERNATIVES.sub("", asked)
            if not set(words(claim)).issuperset(words(statement)):
                return False
        elif any(clause.restricts for clause in clauses(statement)):  # "Yes, but only in August."
            return False
        return stays_within(claim, [asked, statement])


def behind(quote: Excerpt, claim: str, messages: Sequence[Message]) -> Evidence | None:
    """The evidence that a quote from the user gives, if any. `messages` are those around it."""
    text = quote.message.text
    if reply := _as_reply(quote, claim, messages):
        return reply
    spans = [span for span in speech.statements(text) if overlap(span, quote.span)]
    if not spans or speech.is_courtesy(quote.text):
        return None
    if heading := speech.list_heading(text, spans[0]):
        spans.insert(0, heading)
    return Evidence(quote, [Excerpt(quote.message, span) for span in spans])


def from_trusted_tool(quote: Excerpt) -> Evidence:
    spans = covering(quote.message.text, quote.span)
    whole = spans[0][0], spans[-1][1]
    is_prose = whole[1] - whole[0] <= _MOST_REMEMBERED_CHARS
    return Evidence(quote, [Excerpt(quote.message, whole if is_prose else quote.span)])


def accepting(quote: Excerpt, claim: str, messages: Sequence[Message]) -> Evidence | None:
    """The user's agreement to a quote from the assistant, if their next message gives it."""
    later = _after(quote.message, messages)
    reply = next((message for message in later if message.role == "user"), None)
    for evidence in in_message(reply, claim, messages) if reply else ():
        asked = evidence.asked
        if asked and asked.message == quote.message and overlap(asked.span, quote.span):
            return evidence
    return None


def in_message(message: Message, claim: str, messages: Sequence[Message]) -> Iterator[Evidence]:
    """The evidence that each sentence of a user's message gives, for a claim with no quote."""
    for span in speech.own_sentences(message.text)[:50]:
        if evidence := behind(Excerpt(message, span), claim, messages):
            yield evidence


def closest(claim: str, messages: Sequence[Message]) -> Excerpt | None:
    """The sentence that has most of the claim's words. On a tie, that of the earlier listed."""
    best, most = None, 0
    for message in messages:
        if len(shared_words(claim, message.text)) > most:
            for span in sentences(message.text):
                if (count := len(shared_words(claim, message.text[slice(*span)]))) > most:
                    best, most = Excerpt(message, span), count
    return best


def _as_reply(quote: Excerpt, claim: str, messages: Sequence[Message]) -> Evidence | None:
    """The evidence if the quote agrees to, declines or answers the assistant's last message."""
    text = quote.message.text
    own = speech.own_sentences(text)
    spans = [span for span in own if overlap(span, quote.span)]
    if not spans:
        return None
    stance = speech.stance(text[slice(*spans[0])])
    # Only a request to remember can stand anywhere in a message.
    if stance is None or (stance != "remember" and spans[0] != own[0]):
        return None
    following = own[own.index(spans[-1]) + 1 :][:1]
    if stance != "answers" and following and speech.objects(text[slice(*following[0])]):
        return None
    said = [Excerpt(quote.message, span) for span in spans]
    previous = _previous_reply(quote.message, messages)
    asked = _responded_to(previous, stance, claim) if previous else None
    if asked and stance == "answers" and speech.is_first_person(said[0].text):
        asked = asked if related(claim, asked.text) else None
    elif asked and _ENGLISH.search(asked.text) and not related(claim, f"{asked.text} {quote.text}"):
        asked = None  # in another language, it may be the claim's translation
    if asked is None and (stance == "answers" or len(clauses(said[0].text)) > 1):
        return None  # it may still be a statement of its own
    return Evidence(quote, said, asked, stance)


def _responded_to(message: Message, stance: speech.Stance, claim: str) -> Excerpt | None:
    """The part of the assistant's message that a reply is about. A "yes" does not sign it all."""
    text = message.text.partition("[calls ")[0]
    spans = sentences(text)
    if stance == "remember":
        return _most_like(claim, message, spans)
    questions = [span for span in spans[-2:] if speech.is_question(text[slice(*span)])]
    if not questions:
        return None
    start, end = questions[-1]
    question = text[start:end]
    if stance == "answers":
        is_plain = len(words(question)) <= _MOST_QUESTION_WORDS and not has_address(question)
        return (
            Excerpt(message, (start, end))
            if is_plain and speech.is_open_question(question)
            else None
        )
    if stance == "agrees" and speech.points_back(question):
        for earlier in reversed(spans[: spans.index((start, end))]):
            is_item = speech.is_list_item(text[slice(*earlier)])
            if is_item or start == questions[-1][0]:
                start = earlier[0]
            if not is_item:
                break
    return Excerpt(message, (start, end))


def _most_like(claim: str, message: Message, spans: list[Span]) -> Excerpt | None:
    """The sentence most like the claim, with the neighbours that are like it too."""
    shared = [len(shared_words(claim, message.text[slice(*span)])) for span in spans]
    if not any(shared):
        return None
    first = last = shared.index(max(shared))
    while (
        first
        and shared[first - 1]
        and spans[last][1] - spans[first - 1][0] < _MOST_REMEMBERED_CHARS
    ):
        first -= 1
    while (
        last + 1 < len(spans)
        and shared[last + 1]
        and spans[last + 1][1] - spans[first][0] < _MOST_REMEMBERED_CHARS
    ):
        last += 1
    return Excerpt(message, (spans[first][0], spans[last][1]))


def _previous_reply(message: Message, messages: Sequence[Message]) -> Message | None:
    """The last thing that the assistant said to the user before this message."""
    for earlier in _after(message, messages[::-1]):
        if earlier.role == "user":
            break
        if earlier.role == "assistant" and not earlier.text.startswith("[calls "):
            return earlier
    return None


def _after(message: Message, messages: Sequence[Message]) -> Sequence[Message]:
    position = next((n for n, each in enumerate(messages) if each is message), len(messages))
    return messages[position + 1 :]
