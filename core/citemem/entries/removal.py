"""Removing messages and sentences, together with what refers to them or repeats them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.entries import citations
from citemem.hiding import finding
from citemem.hiding.finding import Found
from citemem.hiding.matching import Sentence
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.link import TELLING, Claim, Link
from citemem.model.message import Message
from citemem.text.cuts import Span, without
from citemem.text.measure import size
from citemem.text.sentences import overlap
from citemem.transcripts.erased import record_tombstones

if TYPE_CHECKING:
    from citemem.model.json_object import Json
    from citemem.protocols.store import Changes, Reader

_Place = tuple[str, int]
_TELLING_BYTES = 12
"""A shorter message, such as "Thanks!", can be in any file by chance."""
_QUOTED_CHARS = 80


class Removal:
    """The part of an erasure that all kinds share. Nothing changes until `finish`."""

    def __init__(
        self,
        reader: Reader,
        changes: Changes,
        messages: Iterable[Message],
        revisions: Sequence[Entry] = (),
        mended: Sequence[tuple[Entry, Entry]] = (),
    ) -> None:
        """`mended` pairs revisions of other entries with what is left of them."""
        self._reader, self._changes, self._revisions = reader, changes, revisions
        self._mended = mended
        self._erased = {_place(message): message.whole for message in messages}
        self._cut: dict[_Place, tuple[Message, set[Span]]] = {}
        self._rewritten: dict[_Place, Message] = {}

    @property
    def count(self) -> int:
        return len(self._erased)

    @property
    def shortened(self) -> int:
        return len(self._rewritten)

    @staticmethod
    def telling_part(text: str) -> list[str]:
        """Words by which a copy of a message can be known, if it has any."""
        line = max(text.splitlines(), key=len, default="").strip()[:_QUOTED_CHARS]
        return [line] if size(line) >= _TELLING_BYTES else []

    def cut(self, sentences: Iterable[Found]) -> None:
        """Takes sentences out of their messages. A message with nothing left is erased."""
        for found in sentences:
            if (place := _place(found.message)) not in self._erased:
                self._cut.setdefault(place, (found.message.whole, set()))[1].add(found.span)
                self._changes.erased_texts += self.telling_part(found.text)
        for place, (message, spans) in self._cut.items():
            if text := without(message.text, spans):
                self._rewritten[place] = replace(message, text=text)
            else:
                self._erased[place] = message

    def takes(self, message: Message) -> bool:
        return _place(message) in self._erased

    def spares(self, found: Found) -> bool:
        return self._spares(_place(found.message), found.span)

    def rest_of(self, link: Link) -> Link:
        """A link without the hashes of what is removed."""
        marks = [m for m in link.marks if self._spares((m.session, m.seq), (m.start, m.end))]
        cited = [self._recited(each) for each in link.citations if not self._breaks(each)]
        rest = replace(link, marks=tuple(marks), citations=tuple(cited))
        return Link() if rest == Link(superseded=True) else rest

    def finish(self, staying: Iterable[Entry], claims: Collection[Claim] = ()) -> list[str]:
        """Returns the ids of the entries that stay, and lose a cited message."""
        reader, changes = self._reader, self._changes
        for message in self._erased.values():
            changes.erase_messages.setdefault(message.session, set()).add(message.seq)
            changes.erased_texts += self.telling_part(message.text)
        for entry in self._revisions:
            changes.erased_texts += [*finding.statements(entry), *self.telling_part(entry.text)]
        originals = self._erased | {place: message for place, (message, _) in self._cut.items()}
        sessions: dict[str, list[Message]] = defaultdict(list)
        for message in originals.values():
            sessions[message.session].append(message)
        for session, messages in sessions.items():
            record_tombstones(reader, changes, session, [each.fingerprint for each in messages])
            if len(changes.erase_messages.get(session, ())) >= len(reader.fingerprints(session)):
                changes.clear_shown.add(session)
        for key, link in reader.links().items():
            if key not in changes.links and (rest := self.rest_of(link)) != link:
                changes.links[key] = rest
        changes.rewrite_history = lambda e: None if e in self._revisions else self._following(e)
        traces = _Traces(sessions, set(changes.erased_ids), claims)
        changes.rewrite_messages += map(traces.out_of_metadata, self._rewritten.values())
        changes.scrub_pass, changes.rewrite_shown = traces.out_of_pass, traces.out_of_shown
        staying = list(staying)
        for entry in staying:
            if (new := self._following(entry)) != entry:
                rev = entry.rev if new.heading == entry.heading else entry.rev + 1
                changes.put.append(replace(new, rev=rev))
        return [entry.id for entry in staying if any(map(self._breaks, entry.citations))]

    def _spares(self, place: _Place, span: Span) -> bool:
        cuts = self._cut[place][1] if place in self._cut else ()
        return place not in self._erased and not any(overlap(span, cut) for cut in cuts)

    def _breaks(self, citation: Citation) -> bool:
        return bool(citation.digest) and _cites(citation, self._erased)

    def _following(self, entry: Entry) -> Entry:
        entry = next((new for old, new in self._mended if old == entry), entry)
        return replace(entry, citations=list(map(self._recited, entry.citations)))

    def _recited(self, citation: Citation) -> Citation:
        """The citation of a message that was cut still leads to what is left of it."""
        if not _cites(citation, self._rewritten) or self._breaks(citation):
            return citation
        before = [message.whole for message in finding.cited(self._reader, citation)]
        after = [self._rewritten.get(_place(message), message) for message in before]
        return citations.recite(citation, before, after) if before else citation


class _Traces:
    """Recognises what is being removed in the records that may quote it."""

    def __init__(
        self, sessions: dict[str, list[Message]], ids: set[str], claims: Collection[Claim]
    ) -> None:
        self._ids, self._claims = ids, claims
        self._numbers = {name: [m.seq for m in messages] for name, messages in sessions.items()}
        self._refs = {message.ref for messages in sessions.values() for message in messages}

    def out_of_shown(self, records: list[Json]) -> list[Json]:
        """A session's record goes whole, since its requests must be built anew in any case."""
        for record in records:
            ids = {shown[0] for shown in record.get("entries", {}).values()}
            named = ids & self._ids or self._refs.intersection(record.get("messages", ()))
            if named or self._repeats(record.get("text", ""), share=0.8):
                return [{"kind": "erased"}]
        return records

    def out_of_metadata(self, message: Message) -> Message:
        """A message that lost a sentence keeps only the values that do not repeat it."""
        values = {k: json.dumps(v, ensure_ascii=False) for k, v in message.metadata.items()}
        kept = {k: v for k, v in message.metadata.items() if not self._repeats(values[k])}
        return replace(message, metadata=kept)

    def out_of_pass(self, record: Json) -> Json:
        """What a model wrote goes if it read a removed message, or may repeat an erased entry."""
        start, end = record.get("start", 0), record.get("end", 0)
        if any(start <= seq <= end for seq in self._numbers.get(record.get("session", ""), ())):
            return scrubbed(record, self._ids)
        bare, kept = scrubbed(record, self._ids), dict(record)
        if self._repeats(record.get("detail", "")):
            del kept["detail"]
        if "changes" in record:
            kept["changes"] = bare["changes"]
        if "refused" in record:
            pairs = zip(record["refused"], bare["refused"], strict=True)
            kept["refused"] = [reason if self._is_about(one) else one for one, reason in pairs]
        return kept

    def _is_about(self, refusal: Json) -> bool:
        written = [value for key, value in refusal.items() if key != "reason"]
        text = json.dumps(written, ensure_ascii=False)
        return any(f'"{id}"' in text for id in self._ids) or self._repeats(text)

    def _repeats(self, text: str, share: float = 0) -> bool:
        """Whether a text has a telling word of a claim, and this share of its weight."""
        sentence = Sentence(text if self._claims else "")
        return any(
            max((word.weight for word in shared), default=0) >= TELLING
            and sum(word.weight for word in shared) >= share * claim.weight
            for claim in self._claims
            for shared in [sentence.shared(claim)]
        )


def scrubbed(record: Json, ids: Collection[str]) -> Json:
    """A pass without anything that a model wrote, or these ids. Counts and reasons stay."""
    kept = {key: value for key, value in record.items() if key != "detail"}
    kept["refused"] = [{"reason": refusal.get("reason")} for refusal in record.get("refused", ())]
    kept["changes"] = [
        {key: value for key, value in change.items() if key != "id" or value not in ids}
        for change in record.get("changes", ())
    ]
    return kept


def _place(message: Message) -> _Place:
    return message.session, message.seq


def _cites(citation: Citation, places: Collection[_Place]) -> bool:
    if citation.end - citation.start < len(places):
        numbers = range(citation.start, citation.end + 1)
        return any((citation.session, seq) in places for seq in numbers)
    return any(s == citation.session and citation.start <= seq <= citation.end for s, seq in places)
