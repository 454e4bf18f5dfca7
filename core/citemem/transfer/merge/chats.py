"""Adding chats from other programs to the transcript, each message once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from citemem.distill import cursors
from citemem.model.ids import digest
from citemem.model.json_object import Json
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.text.measure import size
from citemem.transcripts import erased, gaps
from citemem.transcripts.append import append
from citemem.transcripts.resent import fingerprints_of, resent_positions
from citemem.transfer.report import Report

_CHANCE_MATCHES = 3
"""Two different chats may share this many messages, such as a greeting and a "yes"."""
_TELLING_BYTES = 40
"""A shorter message may be in any chat."""


class CheckedChat(NamedTuple):
    session: str | None
    drafts: list[Message]
    has_gaps: bool


def add(reader: Reader, changes: Changes, chats: Sequence[CheckedChat], *, distill: bool) -> Report:
    """The write job for a batch of chats."""
    report, sessions = Report(), _Sessions(reader)
    for name, drafts, has_gaps in chats:
        kept = sessions.not_erased_under_another_name(drafts) if name is None else drafts
        session = sessions.by_content(drafts, kept) if name is None else sessions.named(name)
        report.gone += len(drafts) - len(kept)
        session.take(kept, report)
        if has_gaps and session.new:
            gaps.mark(changes, session.name)
    for session in sessions.opened.values():
        if session.new and (added := append(reader, changes, session.name, session.new, False)):
            report.sessions += 1
            report.messages += len(added)
            if not distill:
                _mark_distilled(reader, changes, added)
    return report


def _mark_distilled(reader: Reader, changes: Changes, added: list[Message]) -> None:
    """Marks new messages as distilled, unless older ones in their session still wait."""
    session, last = added[0].session, reader.last(added[0].session)
    for project in {message.project for message in added}:
        if not last or cursors.read(reader, session, project).done >= last.seq:
            cursors.write(changes, session, project, cursors.Cursor(added[-1].seq))


class _Session:
    """What one session holds or held, and what this job is adding to it."""

    def __init__(self, reader: Reader, name: str) -> None:
        self._reader, self.name, self.new = reader, name, list[Message]()
        record = erased.record_of(reader, name)
        self._erased, self._inherited = erased.fingerprints_in(record), erased.inherited(record)
        self._known = sorted([*reader.fingerprints(name), *self._erased], key=lambda each: each.seq)
        self._last = reader.last(name)

    def is_copy(self, drafts: list[Message]) -> bool:
        """Whether these are the session's messages, perhaps grown, trimmed or a little edited."""
        shared, fewer = len(self._repeats(drafts)), min(len(drafts), len(self._known))
        return shared == fewer or shared > max(fewer / 2, _CHANCE_MATCHES)

    def take(self, drafts: list[Message], report: Report) -> None:
        changed = erased.in_place_of(set(self._inherited), self._known, drafts)
        report.gone += len(changed)
        if not (drafts := [each for n, each in enumerate(drafts) if n not in changed]):
            return
        repeats = self._repeats(drafts)
        gone = self._erased_positions(drafts, repeats)
        # A directory can move between two imports. A chat that goes on stays in its project.
        project = self._last.project if repeats and self._last else drafts[0].project
        for position, draft in enumerate(drafts):
            if position in gone:
                report.gone += 1
            elif position in repeats:
                report.present += 1
            else:
                self._last = replace(draft, session=self.name, project=project)
                self.new.append(self._last)
                self._known.append(draft.fingerprint)

    def _erased_positions(self, drafts: list[Message], repeats: set[int]) -> set[int]:
        """The drafts that were erased, and the unknown ones in a turn that holds only such.

        A hash no longer matches once a reader or the masking has changed what it makes of a text.
        """
        if not self._erased:
            return set()
        lost = {each.id_hash or each.content_hash for each in self._erased}
        hashes = {
            n: each for n, each in enumerate(fingerprints_of(drafts, self._known)) if n in repeats
        }
        gone = {n for n, each in hashes.items() if (each.id_hash or each.content_hash) in lost}
        starts = [n for n, draft in enumerate(drafts) if draft.role == "user" or n == 0]
        for start, end in pairwise([*starts, len(drafts)]):
            if (known := repeats.intersection(range(start, end))) and known <= gone:
                gone.update(range(start, end))
        return gone

    def _repeats(self, drafts: list[Message]) -> set[int]:
        """The positions of the drafts that the session has: known by id, or else by order."""
        if not self._known:
            return set()
        given = fingerprints_of(drafts, self._known)
        if all(each.id_hash for each in given):
            ids = {each.id_hash for each in self._known}
            return {position for position, each in enumerate(given) if each.id_hash in ids}
        return resent_positions(self._reader, self.name, self._known, self._erased, given)


class _Sessions:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.opened: dict[str, _Session] = {}

    def named(self, name: str) -> _Session:
        if name not in self.opened:
            self.opened[name] = _Session(self._reader, name)
        return self.opened[name]

    def not_erased_under_another_name(self, drafts: list[Message]) -> list[Message]:
        """Version 0.1 gave the chat another name, if it read or masked its start otherwise."""
        if not self._inherited:
            return drafts
        hashes = [draft.fingerprint.content_hash for draft in drafts]
        telling = (each for n, each in enumerate(hashes) if size(drafts[n].text) >= _TELLING_BYTES)
        record = next((self._inherited[each] for each in telling if each in self._inherited), {})
        known = erased.fingerprints_in(record)
        same = {each.content_hash for each in known}
        changed = erased.in_place_of({each.seq for each in known}, known, drafts)
        return [each for n, each in enumerate(drafts) if hashes[n] not in same and n not in changed]

    @cached_property
    def _inherited(self) -> dict[str, Json]:
        """By the hash of each erased message, the records that version 0.1 began."""
        records = filter(erased.inherited, self._reader.state("erased").values())
        return {each.content_hash: r for r in records for each in erased.fingerprints_in(r)}

    def by_content(self, drafts: list[Message], kept: list[Message]) -> _Session:
        """Named after as much of its start as sets it apart, so its file can move and grow."""
        count = 1
        while True:
            start = (part for draft in drafts[:count] for part in (draft.role, draft.text))
            session = self.named("chat-" + digest(*start, size=6))
            if count >= len(drafts) or session.is_copy(kept):
                return session
            count *= 2
