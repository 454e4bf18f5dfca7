"""Adding chats from other programs to the transcript, each message once."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from citemem.distill import cursors
from citemem.errors import InvalidInput
from citemem.memory import Memory
from citemem.model import validation
from citemem.model.ids import digest
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.transcripts import normalize
from citemem.transcripts.append import append
from citemem.transcripts.erased import erased_fingerprints
from citemem.transfer.report import Report

Said = tuple[str, dict[str, Any]]
"""Where in its file a message stands, and the message as `Memory.log` takes it."""


@dataclass
class Chat:
    """One conversation, as its file has it."""

    session: str | None = None
    """None if the file gives it no name."""
    directory: str | None = None
    project: str | None = None
    started: object = None
    messages: list[Said] = field(default_factory=list)


class Drafted(NamedTuple):
    session: str | None
    project: str | None
    messages: list[Message]


def drafted(memory: Memory, chat: Chat, saved: datetime, report: Report) -> Drafted:
    """Checked and masked. A message with no time gets the one before it, or else `saved`."""
    session = None if chat.session is None else validation.name("session", chat.session)
    project = validation.name("project", chat.project) if chat.project else memory.project
    if chat.directory:
        # A path from another system would be read as one inside the working directory.
        here = os.path.isabs(chat.directory) and "\0" not in chat.directory
        directory = validation.name("directory", chat.directory)
        project = memory.in_directory(directory).project if here else directory
    messages = [message for _, message in chat.messages]
    try:
        drafts = _dated(project, messages, chat.started or saved)
    except InvalidInput:
        messages = [message for where, message in chat.messages if _valid(where, message, report)]
        drafts = _dated(project, messages, saved)
    if unkept := len(messages) - len(drafts):
        report.left_out["system prompts, reasoning, empty messages and citemem's own tools"] += (
            unkept
        )
    return Drafted(session, project, drafts)


def add(reader: Reader, changes: Changes, chats: Sequence[Drafted], *, distill: bool) -> Report:
    """The write job for a batch of chats."""
    report, sessions = Report(), _Sessions(reader)
    for chat in chats:
        if chat.session is None:
            held, drafts = sessions.by_content(chat.messages)
        else:
            held = sessions.named(chat.session)
            drafts = held.placed(chat.messages)
        held.take(drafts, report)
    for held in sessions.opened.values():
        if held.new and (added := append(reader, changes, held.name, held.new, False)):
            report.sessions += 1
            report.messages += len(added)
            if not distill:
                _pass_over(reader, changes, added)
    return report


def _dated(project: str | None, messages: list[dict[str, Any]], at: object) -> list[Message]:
    given = [m["at"] for m in messages if m.get("at") not in (None, "")]
    at, dated = given[0] if given else at, []
    for message in messages:
        at = at if message.get("at") in (None, "") else message["at"]
        dated.append({**message, "at": at})
    return normalize.drafts("", project, dated)


def _valid(where: str, message: dict[str, Any], report: Report) -> bool:
    try:
        normalize.drafts("", None, [message])
    except InvalidInput as error:
        report.problem(where, str(error).removeprefix("Message 1: "))
        return False
    return True


def _pass_over(reader: Reader, changes: Changes, added: list[Message]) -> None:
    """Marks new messages as distilled, unless older ones in their session still wait."""
    session, last = added[0].session, reader.last(added[0].session)
    for project in {message.project for message in added}:
        if not last or cursors.read(reader, session, project).done >= last.seq:
            cursors.write(changes, session, project, cursors.Cursor(added[-1].seq))


class _Held:
    """What one session holds or held, and what this job is adding to it."""

    def __init__(self, reader: Reader, name: str) -> None:
        self.name, self.new = name, list[Message]()
        erased = erased_fingerprints(reader, name)
        marks, last = [*reader.fingerprints(name), *erased], reader.last(name)
        self._said = Counter(mark.content_hash for mark in marks)
        self._sent = {mark.id_hash for mark in marks}
        self._erased = {part for mark in erased for part in (mark.content_hash, mark.id_hash)}
        self._projects = [last.project if last else None, None]
        if erased:
            self._projects += [session.project for session in reader.sessions()]

    def placed(self, drafts: list[Message]) -> list[Message]:
        """The drafts, in the project that the session already has them in, if any.

        A directory can move or vanish between two imports, and a mark includes the project.
        """
        if self._said:
            for project in dict.fromkeys([drafts[0].project, *self._projects]):
                moved = (replace(m, project=project) for m in drafts)
                if any(message.fingerprint.content_hash in self._said for message in moved):
                    return [replace(m, session=self.name, project=project) for m in drafts]
        for draft in drafts:
            draft.session = self.name
        return drafts

    def is_copy(self, said: Iterable[str]) -> bool:
        """Whether these are the session's messages, perhaps grown, trimmed or a little edited."""
        given = Counter(said)
        shared, fewer = (given & self._said).total(), min(given.total(), self._said.total())
        return shared == fewer or shared > max(fewer / 2, 3)

    def take(self, drafts: list[Message], report: Report) -> None:
        """Without ids, a chat's third "yes" is new only if the session holds fewer than three."""
        marks = [draft.fingerprint for draft in drafts]
        spare = self._said.copy()
        if not self.is_copy(
            mark.content_hash for mark in marks
        ):  # it goes on where the session stopped
            spare = Counter({said: n for said, n in spare.items() if said in self._erased})
        for draft, mark in zip(drafts, marks, strict=True):
            if mark.id_hash in self._sent if mark.id_hash else spare[mark.content_hash] > 0:
                spare[mark.content_hash] -= 1
                gone = (mark.id_hash or mark.content_hash) in self._erased
                report.gone += gone
                report.present += not gone
            else:
                self.new.append(draft)
                self._said[mark.content_hash] += 1
                self._sent.add(mark.id_hash)
                self._projects[0] = draft.project


class _Sessions:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.opened: dict[str, _Held] = {}

    def named(self, name: str) -> _Held:
        if name not in self.opened:
            self.opened[name] = _Held(self._reader, name)
        return self.opened[name]

    def by_content(self, drafts: list[Message]) -> tuple[_Held, list[Message]]:
        """Named after as much of its start as sets it apart, so its file can move and grow."""
        count = 1
        while True:
            start = (part for draft in drafts[:count] for part in (draft.role, draft.text))
            held = self.named("chat-" + digest(*start, size=6))
            placed = held.placed(drafts)
            if count >= len(drafts) or held.is_copy(
                draft.fingerprint.content_hash for draft in placed
            ):
                return held, placed
            count *= 2
