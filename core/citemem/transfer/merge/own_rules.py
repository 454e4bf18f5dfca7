"""Applying an application's `redact` and `skip_tools` to a snapshot that is being imported.

What the store holds or once held is left as it is, so that the merge knows it and adds nothing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from citemem.entries import removal, tombstones
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Fingerprint, Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.text.secrets import redact as mask_secrets
from citemem.transcripts import gaps
from citemem.transcripts.erased import erased_fingerprints
from citemem.transfer.snapshot import Snapshot

_CALL = r"(?m)^(?=\[calls [^\]\n]*\])"
_WORD = r"[^\W_]+"


class OwnRules:
    def __init__(self, store: ScopedStore, given: Snapshot) -> None:
        self._redact = store.settings.redact.caching(store.scope.user)
        self._skip_tools = store.settings.skip_tools
        self._known: set[str] = set()
        """The places of such messages, and the imprints and origins of such entries."""
        if self._redact or self._skip_tools:
            self._known = store.read(lambda reader: _known(reader, given.sessions))
        self._names = {
            e.id: f"note-{e.identity[:6]}" for e in given.entries if self._has_telling_name(e)
        }
        """New names for the notes whose own would give away what was redacted."""
        self.changes = Changes()
        """Has the marks of the sessions from which a tool was left out."""

    def mask(self, text: str) -> str:
        return self._redact(mask_secrets(text))

    def messages(self, session: Sequence[Message]) -> Iterator[Message]:
        if not (self._redact or self._skip_tools):
            yield from session
            return
        for message in session:
            text = message.text
            if _place(message.session, message.fingerprint) not in self._known:
                if (text := self._without_skipped(message)) != message.text:
                    gaps.mark(self.changes, message.session)
                text = self._redacted_text(message, text)
            if text.strip():
                yield replace(
                    message,
                    text=text,
                    name=message.name
                    if message.role == "tool"
                    else self._redact.value(message.name),
                    metadata=self._redact.value(message.metadata),
                    redacted=message.redacted or bool(self._redact),
                )

    def entry(self, entry: Entry) -> Entry:
        if not self._redact or self._is_known(entry):
            return entry
        redact, lost = self._redact, self._lost_words(entry)
        description = entry.description
        if lost and description.endswith("…"):  # the cut may have left half of something
            description = description.rpartition(" ")[0] + "…"
        new = replace(
            entry,
            text=redact(entry.text),
            title=redact(entry.title),
            description=redact(description),
            wording=redact(entry.wording),
            tags=redact.value(entry.tags),
            keywords=[redact(word) for word in entry.keywords if lost.isdisjoint(_words(word))],
            metadata=redact.value(entry.metadata),
            extra=redact.value(entry.extra),
            merged_into=self._names.get(entry.merged_into or "", entry.merged_into),
        )
        if entry.kind == "note" and entry.id in self._names:
            return replace(new, id=self._names[entry.id], uid=entry.identity)
        return new

    def passes(self, records: list[Json]) -> list[Json]:
        """Counts and reasons are worth keeping. What a model wrote is not worth the risk."""
        if not (self._redact or self._skip_tools):
            return records
        return [removal.scrubbed(record, self._names) for record in records]

    def _without_skipped(self, message: Message) -> str:
        if not self._skip_tools or message.role == "user":
            return message.text
        if message.role == "tool":
            return "" if message.name in (None, *self._skip_tools) else message.text
        skipped = tuple(f"[calls {tool}]" for tool in self._skip_tools)
        parts = re.split(_CALL, message.text)
        kept = [part for part in parts if not part.startswith(skipped)]
        return message.text if kept == parts else "".join(kept).rstrip()

    def _redacted_text(self, message: Message, text: str) -> str:
        """Each call's arguments go to the function alone, as they do when they are logged."""
        if message.role != "assistant":
            return self._redact(text)
        prose, *calls = re.split(_CALL, text)
        named = (call.partition("] ") for call in calls)
        return self._redact(prose) + "".join(a + b + self._redact(rest) for a, b, rest in named)

    def _has_telling_name(self, entry: Entry) -> bool:
        """Whether a note's name has something that is redacted, as `ada-example-com` may."""
        if entry.kind != "note" or not self._redact or self._is_known(entry):
            return False
        is_changed = self._redact(entry.id) != entry.id
        return is_changed or not self._lost_words(entry).isdisjoint(_words(entry.id))

    def _lost_words(self, entry: Entry) -> set[str]:
        texts = (entry.heading, entry.text, entry.wording)
        return {word for text in texts for word in _words(text) - _words(self._redact(text))}

    def _is_known(self, entry: Entry) -> bool:
        return not self._known.isdisjoint([entry.imprint, *tombstones.origin(entry)])


def _known(reader: Reader, sessions: Iterable[str]) -> set[str]:
    known = {entry.imprint for entry in [*reader.history(), *reader.entries(ENTRY_KINDS)]}
    for session in sessions:
        held = [*reader.fingerprints(session), *erased_fingerprints(reader, session)]
        known.update(_place(session, each) for each in held)
    return known | tombstones.known(reader)


def _place(session: str, message: Fingerprint) -> str:
    return f"{session}#{message.seq}#{message.content_hash}"


def _words(text: str) -> set[str]:
    return set(re.findall(_WORD, text.lower()))
