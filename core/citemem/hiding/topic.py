"""All that an entry claims or claimed, and every sentence in the store that carries it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from citemem.hiding import finding
from citemem.hiding.finding import Found
from citemem.hiding.matching import Match, Sentence, weighed
from citemem.hiding.suspects import Suspects
from citemem.hiding.words import claim_of, words_of
from citemem.model.citation import Citation
from citemem.model.entry import Entry, Hit
from citemem.model.link import TELLING, Claim, Link
from citemem.model.message import Message
from citemem.text.cuts import Span
from citemem.text.sentences import sentences

if TYPE_CHECKING:
    from citemem.protocols.store import Reader

_Said = list[tuple[Message, Span, Sentence]]


@dataclass
class Topic:
    project: str | None = None
    """If set, the same words in another project are another claim."""
    claims: dict[str, Claim] = field(default_factory=dict)
    """By the sentence that each was made from."""
    evidence: list[Found] = field(default_factory=list)
    cited: list[Message] = field(default_factory=list)

    @classmethod
    def of(cls, reader: Reader, revisions: Iterable[Entry]) -> Topic:
        """The revisions come oldest first, so that each citation meets the text that it backed."""
        topic, seen = cls(), set[Citation]()
        for entry in revisions:
            topic.project, found = entry.project, []
            for citation in entry.citations:
                if citation not in seen and (messages := finding.cited(reader, citation)):
                    topic.cited += messages
                    found += finding.evidence(entry, citation, messages)
                seen.add(citation)
            topic.evidence += found
            topic._add_claims(finding.statements(entry), found)
        return topic

    def add_other_words(self, phrases: Iterable[str]) -> None:
        """Words by which the subject may have come up, though no revision has them."""
        for phrase in phrases:
            claim = claim_of(phrase)
            # One everyday word, such as "health", is about too much else.
            if len(claim.words) > 1 or any(not word.uses for word in claim.words):
                self.claims.setdefault(phrase, claim._replace(is_other_word=True))

    def restatements(self, reader: Reader, among: Iterable[Message] | None = None) -> list[Found]:
        """Every match in the given messages, or else in those that the index suggests.

        It also weighs the claims' words by what it finds, for later messages to be checked with.
        """
        if among is None:
            suspects = Suspects(reader.whole_user().index, self.claims, ["message"])
            said = self._with_a_word(suspects.sample())
            said += self._with_a_word(suspects.rest(self._weighed_by(said)))
        else:
            said = self._with_a_word(among)
        self.claims = self._weighed_by(said)
        covers = Link(project=self.project).covers
        found = [
            each if covers(message) else each._replace(match=Match.WEAK)
            for claim in self.claims.values()
            for telling in [claim.telling_keys]
            for message, span, sentence in said
            if not telling.isdisjoint(sentence.keys)
            for each in finding.matches(message, span, sentence, [claim])
        ]
        return [*found, *self.in_replies(reader, [each.message for each in self.evidence])]

    def is_restated_by(self, entry: Entry) -> bool:
        text = f"{entry.heading}\n{entry.wording}\n{entry.text}"
        said = (Sentence(text[slice(*span)]) for span in sentences(text))
        claims = self.claims.values()
        return any(each.match(claim) >= Match.LIKELY for each in said for claim in claims)

    def likeliest_first(self, found: Iterable[Found]) -> list[Found]:
        """By their match, and then by how much of a claim they have."""

        def order(each: Found) -> tuple[int, float, str, int]:
            weight = max(map(Sentence(each.text).shared_weight, self.claims.values()), default=0)
            return -each.match, -weight, each.message.session, each.message.seq

        return sorted(found, key=order)

    def in_replies(self, reader: Reader, messages: Iterable[Message]) -> Iterator[Found]:
        for message in {(m.session, m.seq): m for m in messages}.values():
            for reply in finding.replies(reader, message):
                yield from finding.carrying(reply, self.claims.values(), in_reply=True)

    def in_request(self, reader: Reader, request: Message) -> Iterator[Found]:
        """What names the claim in a request to forget it, and in the replies so far."""
        yield from finding.carrying(request, self.claims.values(), in_reply=True)
        yield from self.in_replies(reader, [request])
        for span in finding.all_parts(request):
            if Sentence(request.whole.text[slice(*span)]).is_about_forgetting:
                yield Found(request, span, Match.LIKELY)

    def _with_a_word(self, hits: Iterable[Hit]) -> _Said:
        keys = set[str]().union(*(claim.telling_keys for claim in self.claims.values()))
        return [
            (message, span, sentence)
            for message in hits
            if message.kind == "message"
            for span, sentence in finding.sentences_of(message)
            if not keys.isdisjoint(sentence.keys)
        ]

    def _weighed_by(self, said: _Said) -> dict[str, Claim]:
        candidates = [sentence for _, _, sentence in said]
        return {text: weighed(claim, candidates) for text, claim in self.claims.items()}

    def _add_claims(self, statements: list[str], evidence: list[Found]) -> None:
        speakers = {found.message.name for found in evidence if found.message.role == "user"}
        speaker = speakers.pop() if len(speakers) == 1 else None
        claims = [claim_of(text, speaker) for text in statements]
        said = [Sentence(found.text) for found in evidence]
        in_other_words = not any(
            sentence.shared_weight(claim) >= claim.weight / 2
            for sentence in said
            for claim in claims
        )
        # An assistant echoes the user's wording, or language, as often as the entry's.
        if in_other_words and len(said) == 1:
            statements, claims = [*statements, said[0].text], [*claims, claim_of(said[0].text)]
        for text, claim in zip(statements, claims, strict=True):
            if claim.words:
                self.claims.setdefault(text, claim)
        for text in finding.inner_claims(statements[0]) if statements else ():
            if sum(word.weight for word in words_of(text)) >= TELLING:
                self.claims.setdefault(text, claim_of(text, speaker))
