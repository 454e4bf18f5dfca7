"""Citing messages, and expanding a citation back into them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from citemem import clock
from citemem.errors import InvalidInput, NotFound
from citemem.model import validation
from citemem.model.citation import Citation, digest_of
from citemem.model.entry import Entry
from citemem.model.ids import handle
from citemem.model.message import Message
from citemem.text.cuts import before_cuts
from citemem.text.secrets import redact
from citemem.transcripts.erased import erased_fingerprints

if TYPE_CHECKING:
    from citemem.protocols.store import Reader, Turn
    from citemem.scoped_store import ScopedStore

Status = Literal["ok", "erased", "changed", "missing", "log gone", "other project"]
_EXPLANATIONS: dict[Status, str] = {
    "erased": "The cited messages were erased.",
    "changed": "The cited messages were changed after they were cited, so they are not shown.",
    "missing": "The cited messages are not in this store: they were erased, or never copied here.",
    "log gone": "This cites DSH's own session log, which is gone or out of reach.",
    "other project": "Said in another project, so only the user's own messages are shown.",
}


@dataclass(frozen=True)
class Passage:
    """What one citation points to."""

    citation: Citation
    status: Status
    messages: list[Message] = field(default_factory=list)
    """The cited messages, and any context around them."""

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS.get(self.status, "")

    @property
    def quote(self) -> str:
        first = next((m for m in self.messages if m.seq == self.citation.start), None)
        return first.text[slice(*self.citation.quote)] if first and self.citation.quote else ""

    def __str__(self) -> str:
        said = [
            f"[{m.ref}] {clock.iso(m.at)[:16].replace('T', ' ')} {m.speaker}: {m.text}"
            for m in self.messages
        ]
        return "\n".join(filter(None, [self.explanation, *said]))


class Expansion(list[Message]):
    """The cited messages. `passages` has them by citation, and says why any are missing."""

    def __init__(self, passages: Sequence[Passage], entry: Entry | None = None) -> None:
        once = {(m.session, m.seq): m for passage in passages for m in passage.messages}
        super().__init__(once.values())
        self.passages, self.entry = list(passages), entry

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.passages)) or "This entry is uncited: no messages back it."

    def __repr__(self) -> str:
        return f"Expansion({self.passages!r})"


def cite(messages: Sequence[Message], quote: tuple[int, int] | None = None) -> Citation:
    """`quote` is a span of the first message's `text`."""
    first = messages[0]
    quote = quote and before_cuts(quote, first.cuts)
    return Citation(first.session, first.seq, messages[-1].seq, digest_of(messages), quote)


def merged(*lists: Iterable[Citation]) -> list[Citation]:
    return list(dict.fromkeys(citation for citations in lists for citation in citations))


def cited_turns(reader: Reader, citations: Iterable[Citation]) -> list[Turn]:
    """A citation from another store may name a session of this one, so the digest must match."""
    turns: list[Turn] = []
    for citation in filter(lambda citation: citation.digest, citations):
        cited = reader.messages(citation.session, citation.start, citation.end)
        if digest_of(cited) == citation.digest:
            turns += [(message.session, message.turn) for message in cited]
    return list(dict.fromkeys(turns))


def expand(store: ScopedStore, name: str, context: int = 0, index: int | None = None) -> Expansion:
    """The messages behind an entry, or around a message's ref."""
    name, context = (
        validation.name("id or ref", name),
        validation.whole_number("context", context, 0),
    )

    def job(reader: Reader) -> Expansion:
        entry = reader.entry(name)
        if entry is None or entry.kind not in store.settings.kinds:
            return Expansion([passage(reader, cite(referred(reader, name)), context)])
        chosen = entry.citations
        if index is not None and chosen:
            if not 0 <= index < len(chosen):
                raise InvalidInput(f"citation_index must be from 0 to {len(chosen) - 1}.")
            chosen = [chosen[index]]
        return Expansion([passage(reader, citation, context) for citation in chosen], entry)

    found = store.read(job)
    return Expansion([_from_host_log(store, each) for each in found.passages], found.entry)


def referred(reader: Reader, ref: str) -> list[Message]:
    """The message that a ref names, or a range like `chat#3-5`. A session's full name works too."""
    if match := re.fullmatch(r"(.+)#(\d{1,9})(?:-(\d{1,9}))?", ref, re.DOTALL):
        session = reader.session_named(match[1]) or reader.session_named(handle(match[1]))
        found = (
            reader.messages(session, int(match[2]), int(match[3] or match[2])) if session else []
        )
        if found and all(reader.scope.sees(m.project) and not m.hidden for m in found):
            return found
    raise NotFound(f"There is no entry or message {ref!r:.80}. Search to find ids and refs.")


def passage(reader: Reader, citation: Citation, context: int = 0) -> Passage:
    if not citation.digest:
        return Passage(citation, "log gone")
    start, end = citation.start, citation.end
    around = reader.messages(citation.session, start - context, end + context)
    cited = [message for message in around if start <= message.seq <= end]
    if digest_of(cited) != citation.digest:
        if any(start <= m.seq <= end for m in erased_fingerprints(reader, citation.session)):
            return Passage(citation, "erased")
        return Passage(citation, "changed" if cited else "missing")
    if not all(reader.scope.sees(message.project) for message in cited):
        return Passage(citation, "other project", [m for m in cited if m.role == "user"])
    shown = [
        m
        for m in around
        if start <= m.seq <= end or (reader.scope.sees(m.project) and not m.hidden)
    ]
    return Passage(citation, "ok", shown)


def _from_host_log(store: ScopedStore, passage: Passage) -> Passage:
    read = store.settings.host_log
    messages = read(passage.citation) if read and passage.status == "log gone" else None
    if not messages:
        return passage
    masked = [replace(message, text=redact(message.text)) for message in messages]
    if all(store.scope.sees(message.project) for message in masked):
        return Passage(passage.citation, "ok", masked)
    return Passage(passage.citation, "other project", [m for m in masked if m.role == "user"])
