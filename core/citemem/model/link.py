"""What links an entry to the sentences that carry its claim. It holds hashes, and no text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from citemem import limits
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.json_object import Json
from citemem.model.message import Message
from citemem.text.cuts import Span

Turn = tuple[str, int]
"""A session, and the `turn` of some of its messages."""
TELLING = 0.5
"""The least weight of a word that says, on its own, what a claim is about."""
UNSWEPT = "unswept"
"""In place of a word, it finds the links of version 0.1 whose echoes are yet to be looked for."""


def link_keys(entries: Iterable[Entry]) -> set[str]:
    """The keys of the links that are not in force while these entries are there."""
    return {key for entry in entries for key in (entry.identity, entry.key)}


class Mark(NamedTuple):
    """A sentence of a message. It marks nothing once no words there have its digest."""

    session: str
    seq: int
    start: int
    end: int
    digest: str

    @classmethod
    def of(cls, message: Message, span: Span) -> Mark:
        """`span` is of the message's whole text."""
        return cls(message.session, message.seq, *span, digest(message.whole.text[slice(*span)]))

    def span_in(self, text: str) -> Span | None:
        """Where the sentence now stands, since an edit or an erasure may have moved it."""
        length = self.end - self.start
        if digest(text[self.start : self.end]) == self.digest:
            return self.start, self.end
        for start in range(len(text) - length + 1):
            opens_word = not text[start].isspace() and not text[start - 1 : start].isalnum()
            if opens_word and digest(text[start : start + length]) == self.digest:
                return start, start + length
        return None


class ClaimWord(NamedTuple):
    key: str
    """A hash of its stem."""
    weight: float
    after: str
    """The key of the word before it. Another word in that place makes another claim."""
    pairs: tuple[str, ...] = ()
    """For a character of a script without spaces: the keys of the pairs that it is part of."""
    uses: int = 0
    """How many sentences about other things are known to have it."""

    @property
    def keys(self) -> tuple[str, ...]:
        """A sentence has this word if it has any of these."""
        return self.pairs or (self.key,)


class Correction(NamedTuple):
    """What tells a sentence that makes the old claim from one that makes the new."""

    dropped: tuple[str, ...] = ()
    """The keys of the words that the new claim lacks."""
    old_denial: bool | None = None
    """Whether the old claim was a denial, if the new one is the opposite."""
    old_order: tuple[str, ...] = ()
    """The keys of two words that changed places."""


class Claim(NamedTuple):
    """What recognises a restatement of one sentence."""

    words: tuple[ClaimWord, ...]
    negated: bool = False
    speaker: str | None = None
    """A hash of the name of the user who made it, if the message has one."""
    correction: Correction | None = None
    is_other_word: bool = False
    """Whether it is only another word for the subject, as "Zoloft" is for sertraline."""

    @property
    def weight(self) -> float:
        return sum(word.weight for word in self.words)

    @property
    def telling_keys(self) -> set[str]:
        """A sentence with none of these does not match."""
        return {key for word in self.words if word.weight >= TELLING for key in word.keys}


@dataclass(frozen=True, slots=True)
class Link:
    """Stored under an entry's identity, and in force while no entry has that identity."""

    entry_key: str = ""
    """Finds the link of an entry that was deleted by hand, and an entry's corrections."""
    project: str | None = None
    """If set, the claims hold in this project only."""
    superseded: bool = False
    """Whether its sentences were corrected, not forgotten. No entry has such a link's key."""
    asked: bool = False
    """Whether `forget` was called, so that only `restore` brings the entry back."""
    citations: tuple[Citation, ...] = ()
    marks: tuple[Mark, ...] = ()
    claims: tuple[Claim, ...] = ()
    """Each new message is checked for these."""
    since: int = 0
    """When the claims were forgotten or corrected, in microseconds since 1970."""
    turns: tuple[Turn, ...] = ()
    """Hidden whole. Only version 0.1 wrote these, and it stored them under the entry's key."""

    def extended(self, marks: Iterable[Mark], citations: Iterable[Citation] = ()) -> Link:
        return replace(
            self,
            marks=tuple(dict.fromkeys([*self.marks, *marks])),
            citations=tuple(dict.fromkeys([*self.citations, *citations])),
        )

    def keeping(self, wanted: Callable[[str, int], bool]) -> Link:
        """With only what it has on those messages, by session and number."""
        return replace(
            self,
            marks=tuple(mark for mark in self.marks if wanted(mark.session, mark.seq)),
            citations=tuple(each for each in self.citations if wanted(each.session, each.start)),
            turns=tuple(turn for turn in self.turns if wanted(*turn)),
        )

    @property
    def places(self) -> set[tuple[str, int]]:
        """The messages that it names. Of a turn that is the first, and of a citation the last."""
        cited = (each for each in self.citations if 0 < each.end <= limits.MESSAGES_PER_SESSION)
        return {
            *((mark.session, mark.seq) for mark in self.marks),
            *((citation.session, citation.end) for citation in cited),
            *self.turns,
        }

    def covers(self, message: Message) -> bool:
        return self.project is None or message.project in (None, self.project)

    def to_record(self) -> Json:
        record: Json = {
            "entry": self.entry_key,
            "project": self.project,
            "superseded": self.superseded,
            "asked": self.asked,
            "citations": [[c.session, c.start, c.end, c.digest, c.quote] for c in self.citations],
            "marks": list(self.marks),
            "claims": list(self.claims),
            "since": self.since,
            "turns": list(self.turns),
        }
        return {key: value for key, value in record.items() if value}

    @classmethod
    def from_record(cls, record: Json) -> Link:
        """Raises a `ValueError` that names the field, if one is of the wrong type."""
        import msgspec  # slow to import, and most calls read no link

        def field(name: str, type: Any, default: object = ()) -> Any:
            if name not in record:
                return default
            try:
                return msgspec.convert(record[name], type, strict=False)
            except msgspec.ValidationError as error:
                raise ValueError(f"{name}: {error}") from None

        cited = field("citations", list[tuple[str, int, int, str, Span | None]])
        link = cls(
            entry_key=field("entry", str, ""),
            project=field("project", str | None, None),
            superseded=field("superseded", bool, False),
            asked=field("asked", bool, False),
            citations=tuple(Citation(*each) for each in cited),
            marks=field("marks", tuple[Mark, ...]),
            claims=field("claims", tuple[Claim, ...]),
            since=field("since", int, 0),
            turns=field("turns", tuple[Turn, ...]),
        )
        numbers = [*(mark.seq for mark in link.marks), *(turn for _, turn in link.turns)]
        if not all(0 < number <= limits.MESSAGES_PER_SESSION for number in numbers):
            raise ValueError("a message's number is out of range")
        words = (word for claim in link.claims for word in claim.words)
        if not all(0 < word.weight < 100 and 0 <= word.uses < 1 << 32 for word in words):
            raise ValueError("a word's weight is out of range")
        return link
