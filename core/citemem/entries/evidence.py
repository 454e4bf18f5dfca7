"""The evidence behind a quote: the user's sentences, and what those answer or agree to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from citemem import clock
from citemem.entries.language import assent, speech
from citemem.entries.language.clauses import clauses, words
from citemem.entries.language.resolved_dates import with_dates_of
from citemem.entries.language.restating import keeps_verbs, restates, stays_within
from citemem.entries.quotes import Excerpt
from citemem.index.claims import related, shared_words
from citemem.index.languages import languages_of
from citemem.model.message import Message
from citemem.text.measure import one_line
from citemem.text.patterns import has
from citemem.text.sentences import Span, covering, overlap, sentences

_ASKING = (
    rf"(?i)\b(?:{speech.WH_WORD}|you(?:'d(?! like)|'re)?|your|shall|should|would(?! you like)|can"
    r"|any|make|set|save|remember|treat|right|correct|these)\b|要不要|[你您要把]|设为|可以|什么"
)
"""The words that make a question of a claim."""
_ASKED_FOR = r"(?i)^(?:which|what|how many) (\w+(?: \w+)?)(?=\?| (?:do|are|should|would) )"
"""What an answer takes the place of, as "airport" in "Which airport do you fly from?"."""
_ALTERNATIVES = r"(?i)\w+ or .*|\w*还是.*"
_TAKES_BACK = r"\b(?:i mean|though|actually|not really|only)\b|其实|只是"
_REFERS_BACK = r"\b(?:it|him|her|them|there|that|one|too)\b|[他她它那]"
_MOST_TOOL_CHARS = 400
_MOST_SENTENCES = 50
_MOST_COMPARED_CHARS = 100_000


@dataclass(frozen=True)
class Evidence:
    quote: Excerpt
    said: Sequence[Excerpt]
    """The user's sentences that the quote lies in, or a trusted tool's."""
    asked: Excerpt | None = None
    """The assistant's words that they respond to."""
    stance: assent.Stance | None = None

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
        """The evidence as a line that stands alone."""
        line = self.statement if self.asked or len(self.said) > 1 else self._quoted_statements()
        if self.asked:
            line = f"(In reply to: {one_line(self.asked.text)}) {line}"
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
        # "Fish" does not say "Prefers fish" if the question was what they avoid.
        stands_alone = self.stance != "answers" or speech.is_first_person(statement)
        if stands_alone and restates(claim, statement):
            return True
        return self._with_question_backs(claim, statement)

    def _quoted_statements(self) -> str:
        """Of a sentence that lists several, only the quoted one, so that each has its own entry."""
        lead_in, parts = speech.listed_statements(self.statement)
        quote = one_line(self.quote.text).rstrip(".,;。，")
        position = next((n for n, part in enumerate(parts) if quote in part), None)
        if position is None or any(has(_TAKES_BACK, part) for part in parts[position + 1 :]):
            return self.statement
        part = parts[position]
        # "I have a dog, I walk him daily" needs its first part.
        return self.statement if position and has(_REFERS_BACK, part) else lead_in + part

    def _with_question_backs(self, claim: str, statement: str) -> bool:
        claimed = set(words(claim))
        if self.asked is None or not claimed:
            return False
        asked_for = " ".join(re.findall(_ASKED_FOR, self.asked.text))
        asked = re.sub(_ASKING, " ", re.sub(_ASKED_FOR, "", self.asked.text))
        if self.stance == "declines":  # "Do you eat meat?" "No."
            return restates(claim, f"not {asked}")
        # "Does your brother smoke?" "Yes." does not say "Smokes".
        if self.stance == "answers":
            asked, answer = re.sub(_ALTERNATIVES, "", asked), words(statement)
            keeps_all = bool(answer) and claimed.issuperset([*answer, *words(asked)])
        elif any(clause.restricts for clause in clauses(statement)):  # "Yes, but only in August."
            return False
        else:
            parts = (set(words(asked[slice(*span)])) for span in sentences(asked))
            keeps_all = all(part <= claimed or part.isdisjoint(claimed) for part in parts)
        sources = [asked, asked_for, statement]
        return keeps_all and keeps_verbs(claim, asked) and stays_within(claim, sources)


def behind(quote: Excerpt, claim: str, messages: Sequence[Message]) -> Evidence | None:
    """The evidence that a quote from the user gives, if any. `messages` are those around it."""
    own = [span for span in speech.own_sentences(quote.message.text) if overlap(span, quote.span)]
    found = _in_sentences(quote, own, claim, messages) if own else None
    if own and not found and assent.asks_to_keep_that(quote.text):  # "I'm vegan. Remember that."
        others = in_message(quote.message, claim, messages)
        return next((each for each in others if related(claim, each.statement)), None)
    return found


def _in_sentences(
    quote: Excerpt, own: list[Span], claim: str, messages: Sequence[Message]
) -> Evidence | None:
    message = quote.message
    if reply := _as_reply(quote, [Excerpt(message, span) for span in own], claim, messages):
        return reply
    stated = (speech.stated(message.text, span) for span in own)
    spans = [span for span in stated if span and overlap(span, quote.span)]
    if not spans or assent.is_courtesy(quote.text):
        return None
    is_item = speech.is_list_item(message.text[slice(*spans[0])])
    if is_item and (heading := speech.list_heading(message.text, spans[0])):
        spans.insert(0, heading)
    return Evidence(quote, [Excerpt(message, span) for span in spans])


def from_trusted_tool(quote: Excerpt) -> Evidence:
    spans = covering(quote.message.text, quote.span)
    whole = spans[0][0], spans[-1][1]
    is_prose = whole[1] - whole[0] <= _MOST_TOOL_CHARS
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
    for span in speech.own_sentences(message.text)[:_MOST_SENTENCES]:
        if evidence := _in_sentences(Excerpt(message, span), [span], claim, messages):
            yield evidence


def closest(claim: str, messages: Sequence[Message]) -> Excerpt | None:
    """The sentence that has most of the claim's words. On a tie, that of the earlier listed."""
    best, most, room = None, 0, _MOST_COMPARED_CHARS
    for message in messages:
        if room < 0:
            break
        room -= len(message.text)
        if len(shared_words(claim, message.text)) > most:
            for span in sentences(message.text):
                if (count := len(shared_words(claim, message.text[slice(*span)]))) > most:
                    best, most = Excerpt(message, span), count
    return best


def _as_reply(
    quote: Excerpt, said: list[Excerpt], claim: str, messages: Sequence[Message]
) -> Evidence | None:
    """The evidence if the quote agrees to, declines or answers the assistant's last message."""
    stance = assent.stance_of(quote.message.text, said[0].span)
    previous = previous_reply(quote.message, messages) if stance else None
    if stance is None or previous is None:
        return None
    if not (span := assent.covered(previous.text.partition("[calls ")[0], stance, claim)):
        return None
    asked = Excerpt(previous, span)
    if stance == "answers" and speech.is_first_person(said[0].text):
        is_needed = related(claim, asked.text)
    else:
        is_needed = related(claim, f"{asked.text} {quote.text}") or (
            _translates(claim, asked.text) and not related(claim, previous.text)
        )
    return Evidence(quote, said, asked, stance) if is_needed or stance == "declines" else None


def _translates(claim: str, question: str) -> bool:
    """Whether the claim may be the question in English, and so share no word with it."""
    return claim.isascii() and (not question.isascii() or bool(languages_of(question) - {"en"}))


def previous_reply(message: Message, messages: Sequence[Message]) -> Message | None:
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
