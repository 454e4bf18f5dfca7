"""Masking and checking a snapshot as any other write is, since its file may have been edited."""

from dataclasses import replace
from typing import Any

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
from citemem.text.measure import well_formed
from citemem.text.secrets import redact
from citemem.transcripts.normalize import clean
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
_Changed = dict[str, tuple[list[Message], list[Message]]]
"""By session, its messages before and after masking."""


def checked(given: Snapshot, name: str, report: Report) -> Snapshot:
    """An entry that breaks a rule is reported and left out. Citations follow masked text."""
    sessions, changed = {}, _Changed()
    for session, messages in given.sessions.items():
        first: dict[int, Message] = {}
        for message in messages:
            if first.setdefault(message.seq, message) != message:
                report.problem(
                    f"{name}, session {session}", f"message {message.seq} is there twice"
                )
        before = [first[seq] for seq in sorted(first)]
        sessions[session] = [_message(message, name, report) for message in before]
        if sessions[session] != before:
            changed[session] = before, sessions[session]
    entries, links = [], {key: _link(link, changed) for key, link in given.links.items()}
    for entry in given.entries:
        try:
            entries.append(_entry(entry, changed))
        except InvalidInput as error:
            report.problem(f"{name}, {entry.kind} {entry.id}", error)
            for key in () if entry.ended else (entry.identity, entry.key):
                links.pop(key, None)  # or its evidence would count as forgotten
    return replace(
        given, entries=entries, sessions=sessions, links=links, passes=_masked(given.passes)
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
    for before, after in zip(*changed.get(mark.session, ((), ())), strict=True):
        if before.seq == mark.seq and (span := mark.span_in(before.text)):
            start = after.text.find(sentence := redact(before.text[slice(*span)]))
            is_found = start >= 0
            return Mark.of(
                after, (start, start + len(sentence)) if is_found else (0, len(after.text))
            )
    return mark


def _citation(citation: Citation, changed: _Changed) -> Citation:
    validation.name("cited session", citation.session)
    for number in (citation.start, citation.end):
        validation.whole_number("A cited position", number, 0)
    return _following(replace(citation, extra=_foreign(citation.extra, "citation")), changed)


def _following(citation: Citation, changed: _Changed) -> Citation:
    before, after = (
        [message for message in messages if citation.start <= message.seq <= citation.end]
        for messages in changed.get(citation.session, ((), ()))
    )
    if before == after or digest_of(before) != citation.digest:
        return citation
    return citations.recite(citation, before, after)


def _foreign(extra: Json, kind: str) -> Any:
    return _masked({key: value for key, value in extra.items() if key not in _OURS[kind]})


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {_masked(key): _masked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return redact(well_formed(value)) if isinstance(value, str) else value
