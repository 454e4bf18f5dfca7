"""Masking and checking a snapshot as any other write is, since its file may have been edited."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from citemem import limits
from citemem.entries import citations
from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.citation import Citation, digest_of
from citemem.model.entry import Entry
from citemem.model.fields import checked_fields
from citemem.model.json_object import Json
from citemem.model.kinds import NOTE_TYPES
from citemem.model.link import Link, Mark
from citemem.model.message import Message
from citemem.model.metadata import checked_metadata
from citemem.scoped_store import ScopedStore
from citemem.text.measure import well_formed
from citemem.text.secrets import redact
from citemem.transcripts.normalize import clean
from citemem.transfer.merge.own_rules import OwnRules
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot

# In a file, another program's fields stand beside ours, and must not pass for them.
_COMMON = ("citations", "rev", "saidAt", "uid", "unconfirmed", "updatedAt")
_OURS = {
    "fact": (*_COMMON, "id", "content", "tags", "createdAt"),
    "lesson": (*_COMMON, "project", "indent"),
    "note": (*_COMMON, "name", "description", "type", "createdAt"),
    "citation": ("sessionId", "start", "end", "digest"),
}


class _Masked(NamedTuple):
    """A session's messages before and after masking, which may have left some out."""

    before: list[Message]
    after: list[Message]
    mask: Callable[[str], str] = redact


_Changed = dict[str, _Masked]
_UNCHANGED = _Masked([], [])


def checked(store: ScopedStore, given: Snapshot, name: str, report: Report) -> Snapshot:
    """An entry that breaks a rule is reported and left out. Citations follow masked text."""
    sessions, changed, own_rules = {}, _Changed(), OwnRules(store, given)
    for session, messages in given.sessions.items():
        first: dict[int, Message] = {}
        for message in messages:
            if first.setdefault(message.seq, message) != message:
                report.problem(
                    f"{name}, session {session}", f"message {message.seq} is there twice"
                )
        before = [first[seq] for seq in sorted(first)]
        sessions[session] = [
            _message(message, name, report) for message in own_rules.messages(before)
        ]
        if sessions[session] != before:
            changed[session] = _Masked(before, sessions[session], own_rules.mask)
    entries, links = [], {key: _link(link, changed) for key, link in given.links.items()}
    for entry in given.entries:
        try:
            entries.append(_entry(own_rules.entry(entry), changed))
        except InvalidInput as error:
            report.problem(f"{name}, {entry.kind} {entry.id}", error)
            for key in () if entry.ended else (entry.identity, entry.key):
                links.pop(key, None)  # or its evidence would count as forgotten
    sessions = {session: messages for session, messages in sessions.items() if messages}
    state, passes = given.state | own_rules.changes.state, _masked(own_rules.passes(given.passes))
    return replace(
        given, entries=entries, sessions=sessions, links=links, state=state, passes=passes
    )


def _message(message: Message, source: str, report: Report) -> Message:
    limit = limits.TOOL_OUTPUT_BYTES if message.role == "tool" else limits.MESSAGE_BYTES
    text, name = clean(message.text, limit), message.name and redact(message.name)
    try:
        metadata = checked_metadata(message.metadata) if message.metadata else {}
    except InvalidInput as error:
        report.problem(f"{source}, {message.ref}", f"it came in without metadata: {error}")
        metadata = {}
    same = (text, name, metadata) == (message.text, message.name, message.metadata)
    return message if same else replace(message, text=text, name=name, metadata=metadata)


def _entry(entry: Entry, changed: _Changed) -> Entry:
    validation.name("id", entry.id)
    validation.whole_number("rev", entry.rev, 1)
    if entry.project is not None:
        validation.name("project", entry.project)
    # A file may leave these blank, as a lesson typed by hand does its keywords.
    fields = {name: getattr(entry, name) for name in ("tags", "title", "keywords", "description")}
    fields = {name: value for name, value in fields.items() if value}
    if entry.text or entry.kind != "note":
        fields["text"] = entry.text
    if entry.kind == "lesson":
        fields["outcome"] = entry.outcome or "unknown"
    elif entry.kind == "note":
        usual = "user" if entry.project is None else "project"
        fields["type"] = entry.type if entry.type in NOTE_TYPES else usual
        fields["description"] = entry.description
    update = checked_fields(entry.kind, **fields, expires=entry.expires, metadata=entry.metadata)
    update["citations"] = [_citation(citation, changed) for citation in entry.citations]
    update["extra"] = _foreign(entry.extra, entry.kind)
    return replace(entry, **update)


def _link(link: Link, changed: _Changed) -> Link:
    marks = tuple(_mark(mark, changed) for mark in link.marks)
    cited = tuple(_following(citation, changed) for citation in link.citations)
    return replace(link, marks=marks, citations=cited)


def _mark(mark: Mark, changed: _Changed) -> Mark:
    """The same sentence once masked, or the whole message if it can no longer be told apart."""
    masked = changed.get(mark.session, _UNCHANGED)
    before, after = (
        next((m for m in each if m.seq == mark.seq), None) for each in (masked.before, masked.after)
    )
    if not (before and after and (span := mark.span_in(before.text))):
        return mark
    start = after.text.find(sentence := masked.mask(before.text[slice(*span)]))
    return Mark.of(after, (start, start + len(sentence)) if start >= 0 else (0, len(after.text)))


def _citation(citation: Citation, changed: _Changed) -> Citation:
    validation.name("cited session", citation.session)
    for number in (citation.start, citation.end):
        validation.whole_number("A cited position", number, 0)
    return _following(replace(citation, extra=_foreign(citation.extra, "citation")), changed)


def _following(citation: Citation, changed: _Changed) -> Citation:
    masked = changed.get(citation.session, _UNCHANGED)
    before, after = (
        [message for message in messages if citation.start <= message.seq <= citation.end]
        for messages in (masked.before, masked.after)
    )
    if before == after or not after or digest_of(before) != citation.digest:
        return citation
    return citations.recite(citation, before, after, masked.mask)


def _foreign(extra: Json, kind: str) -> Any:
    return _masked({key: value for key, value in extra.items() if key not in _OURS[kind]})


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {_masked(key): _masked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return redact(well_formed(value)) if isinstance(value, str) else value
