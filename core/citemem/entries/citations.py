"""Citing messages, and expanding a citation back into them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from citemem import clock
from citemem.errors import InvalidInput, NotFound
from citemem.model import validation
from citemem.model.citation import Citation, digest_of
from citemem.model.entry import Entry
from citemem.model.ids import handle
from citemem.model.message import Message
from citemem.text.cuts import after_cuts, before_cuts
from citemem.text.secrets import redact
from citemem.transcripts.erased import erased_fingerprints

if TYPE_CHECKING:
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore

Status = Literal["ok", "forgotten", "erased", "changed", "missing", "log gone", "other project"]
_EXPLANATIONS: dict[Status, str] = {
    "forgotten": "The cited messages were forgotten with another entry.",
    "erased": "The cited messages were erased.",
    "changed": "The cited messages were changed after they were cited, so they are not shown.",
    "missing": "The cited messages are not in this store: they were erased, or never copied here.",
    "log gone": "This cites DSH's own session log, which is gone or out of reach.",
    "other project": "Said in another project, so only the user's words that back it are shown.",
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
        if self.entry and self.entry.space:
            return f"This entry is from the shared space {self.entry.space}, which has no messages."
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


def recite(
    citation: Citation,
    before: Sequence[Message],
    after: Sequence[Message],
    mask: Callable[[str], str] = redact,
) -> Citation:
    """The citation of the same messages, after their text was masked or cut."""
    words = mask(before[0].text[slice(*citation.quote)]) if citation.quote else ""
    start = after[0].text.find(words) if words else -1
    quote = (start, start + len(words)) if start >= 0 else None
    return replace(cite(after, quote), extra=citation.extra)


def expand(
    store: ScopedStore,
    name: str,
    context: int = 0,
    index: int | None = None,
    *,
    for_model: bool = True,
) -> Expansion:
    """The messages behind an entry, or around a message's ref, less forgotten sentences.

    If that leaves nothing of a citation, a person is still shown what the entry rests on.
    """
    name, context = (
        validation.name("id or ref", name),
        validation.whole_number("context", context, 0),
    )
    if space := store.space_of(name):
        if shared := space.store.read(lambda reader: space.entry(reader, name)):
            return Expansion([], shared)
        raise NotFound(f"There is no entry with the id {name!r:.80}.")

    def job(reader: Reader) -> Expansion:
        entry = reader.entry(name)
        if entry is None or entry.kind not in store.settings.kinds:
            return Expansion([_around(reader, name, context, for_model)])
        chosen = entry.citations
        if index is not None and chosen:
            if not 0 <= index < len(chosen):
                raise InvalidInput(f"citation_index must be from 0 to {len(chosen) - 1}.")
            chosen = [chosen[index]]
        passages = [passage(reader, each, context, entry) for each in chosen]
        return Expansion(passages if for_model else [_unhidden(reader, p) for p in passages], entry)

    found = store.read(job)
    passages = [_from_host_log(store, each, found.entry) for each in found.passages]
    return Expansion(passages, found.entry)


def named_by(reader: Reader, ref: str) -> list[Message]:
    """The message that a ref names, or a range like `chat#3-5`. A session's full name works too."""
    if not (match := re.fullmatch(r"(.+)#(\d{1,9})(?:-(\d{1,9}))?", ref, re.DOTALL)):
        return []
    session = reader.session_named(match[1]) or reader.session_named(handle(match[1]))
    return reader.messages(session, int(match[2]), int(match[3] or match[2])) if session else []


def _around(reader: Reader, ref: str, context: int, for_model: bool) -> Passage:
    found = named_by(reader, ref)
    if found and all(reader.scope.sees(message.project) for message in found):
        around = passage(reader, cite(found), context)
        if not for_model and any(m.cuts for m in found) and _was_left_to_judge(reader, found[0]):
            whole = {message.seq: message.whole for message in found}
            shown = {message.seq: message for message in around.messages} | whole
            return replace(around, status="ok", messages=[shown[seq] for seq in sorted(shown)])
        if around.status == "ok":
            return around
    raise NotFound(f"There is no entry or message {ref!r:.80}. Search to find ids and refs.")


def _was_left_to_judge(reader: Reader, message: Message) -> bool:
    """Whether an erasure left it hidden, so that no `restore` can show it to a person."""
    orphans = (link for link in reader.links().values() if not (link.entry_key or link.superseded))
    return any(
        mark[:2] == (message.session, message.seq) for each in orphans for mark in each.marks
    )


def passage(
    reader: Reader, citation: Citation, context: int = 0, entry: Entry | None = None
) -> Passage:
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
        return _from_another_project(citation, cited, entry)
    shown = [m for m in around if reader.scope.sees(m.project) and not m.hidden]
    if all(message.hidden for message in cited):
        return Passage(citation, "forgotten", shown)
    return Passage(_quoting(citation, cited[0]), "ok", shown)


def _unhidden(reader: Reader, passage: Passage) -> Passage:
    if passage.status != "forgotten":
        return passage
    citation = passage.citation
    cited = [m.whole for m in reader.messages(citation.session, citation.start, citation.end)]
    return replace(passage, messages=sorted([*passage.messages, *cited], key=lambda m: m.seq))


def _quoting(citation: Citation, first: Message) -> Citation:
    """With the quote's place in the text that is shown."""
    if not citation.quote or not first.cuts:
        return citation
    return replace(citation, quote=after_cuts(citation.quote, first.cuts))


def _from_another_project(citation: Citation, cited: list[Message], entry: Entry | None) -> Passage:
    """Only the user's sentences that back the entry, since the rest belongs to that project."""
    from citemem.hiding import finding

    backing = finding.evidence(entry, citation, cited, guess=False) if entry else []
    shown = []
    for message in (message for message in cited if message.role == "user"):
        own = {found.span for found in backing if found.message.seq == message.seq}
        others = [span for span in finding.all_parts(message) if span not in own]
        evidence = message.marked([*message.cuts, *others], [])
        if message.seq == citation.start:
            citation = _quoting(citation, evidence)
        if not evidence.hidden:
            shown.append(replace(evidence))  # a copy has no `whole`
    return Passage(citation, "other project", shown)


def _from_host_log(store: ScopedStore, passage: Passage, entry: Entry | None) -> Passage:
    read = store.settings.host_log
    messages = read(passage.citation) if read and passage.status == "log gone" else None
    if not messages:
        return passage
    masked = [replace(message, text=redact(message.text)) for message in messages]
    if all(store.scope.sees(message.project) for message in masked):
        return Passage(passage.citation, "ok", masked)
    return _from_another_project(passage.citation, masked, entry)
