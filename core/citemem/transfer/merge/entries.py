"""Merging a snapshot's entries. What the store holds is never replaced or brought back."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from citemem.entries import tombstones
from citemem.hiding import linking
from citemem.model.entry import Entry
from citemem.model.ids import digest, entry_key
from citemem.model.kinds import ENTRY_KINDS
from citemem.protocols.store import Changes, Reader
from citemem.text.measure import canonical, one_line
from citemem.text.secrets import redact
from citemem.transfer.merge.links import Links
from citemem.transfer.merge.sessions import Sessions
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot

Life = list[Entry]
"""One entry's revisions, oldest first."""

_LESSON_ID = re.compile(r"(?:(?!global:)[^\W_][\w-]{0,40}:)?memory-\d{1,15}|[0-9a-f]{8}")


class Entries:
    def __init__(
        self, reader: Reader, changes: Changes, given: Snapshot, sessions: Sessions, report: Report
    ) -> None:
        self._changes, self._given, self._sessions, self._report = changes, given, sessions, report
        self._lives = _lives([*reader.history(), *reader.entries(ENTRY_KINDS)])
        self._reader, self._once_held = reader, tombstones.known(reader)
        self._keys = {entry.key for life in self._lives.values() for entry in life}
        self.links = Links(reader, changes, given, sessions)
        self._by_sign = {s: life for life in self._lives.values() for s in _signs(life)}
        self._by_words = {_words(e): life for life in self._lives.values() for e in life}
        self._last_lesson = reader.state("counters", "lessons").get("lessons", {}).get("last", 0)
        self._incoming = _lives(given.entries)
        self._taken = {*self._keys, *(entry.key for entry in given.entries)}
        counter = given.state.get(("counters", "lessons"), {}).get("last", 0)
        self._next_lesson = max([self._last_lesson, counter, *map(_number, given.entries)]) + 1
        self.ids: dict[str, str] = {}
        """The ids that changed."""
        self.added: set[str] = set()
        """The origins of the entries that were added."""

    def merge(self) -> None:
        new: list[tuple[Life, str]] = []
        # Of two entries that had one id, the current one keeps it.
        for life in sorted(self._incoming.values(), key=lambda life: bool(life[-1].ended)):
            if id := self._id_for(life):
                new.append((life, id))
                self._keys.add(entry_key(life[-1].kind, id, life[-1].project))
        self._add(new)
        self.links.add_the_rest({*self._lives, *self._keys})
        if self._next_lesson - 1 > self._last_lesson:
            self._changes.state["counters", "lessons"] = {"last": self._next_lesson - 1}

    def _id_for(self, life: Life) -> str | None:
        """The id under which to add an entry, or None if the store has it or had it."""
        last, report = life[-1], self._report
        once_held = not self._once_held.isdisjoint(_signs(life))
        if held := self._match(life):
            mine = held[-1]
            if mine.id != last.id:
                self.ids[last.id] = mine.id
            # An import that was cut short leaves an entry's history without the entry.
            if mine.ended == "revised" and not once_held and not self.links.names(mine):
                return mine.id
            if mine.ended in ("evicted", "merged", "outdated"):
                self.links.drop(last)
            else:
                self.links.give(last, mine)
            if not last.ended:
                report.gone += bool(mine.ended)
                report.present += not mine.ended
                if not mine.ended and _content(last) not in map(_content, held):
                    report.remarks.append(f"{mine.id} reads differently here, and stays as it is.")
            elif last.ended == "forgotten" and not mine.ended:
                report.remarks.append(f"{mine.id} is forgotten in the export, but stays here.")
            return None
        if once_held or self._was_deleted(last):
            report.gone += not last.ended
            self.links.hide(last)
            return None
        id = last.id if self._is_free(last) else self._new_id(last)
        if id != last.id:
            self.ids[last.id] = id
            report.remarks.append(f"The {last.kind} {last.id} came in as {id}, which is free.")
        return id

    def _match(self, life: Life) -> Life | None:
        last, signs = life[-1], _signs(life)
        same = self._lives.get(last.identity)
        if same and (last.uid or not signs.keys().isdisjoint(_signs(same))):
            return same
        if found := next((self._by_sign[s] for s in signs if s in self._by_sign), None):
            return found
        # A restated fact is the same fact, unless it brings evidence, tags or a history of its own.
        if last.kind == "fact" and (found := self._by_words.get(_words(last))):
            mine = found[-1]
            bare = len(life) == 1 and not last.citations and {*last.tags} <= {*mine.tags}
            bare &= last.expires in (None, mine.expires) and last.metadata in ({}, mine.metadata)
            if mine.ended == "forgotten" or (bare and not mine.ended):
                return found
        return None

    def _was_deleted(self, entry: Entry) -> bool:
        """An entry that is deleted by hand leaves only its link."""
        return entry.key not in self._keys and self.links.shares_evidence(entry)

    def _is_free(self, entry: Entry) -> bool:
        if entry.key in self._keys or self.links.names(entry):
            return False
        if entry.kind == "lesson":
            return (
                bool(_LESSON_ID.fullmatch(entry.id)) and not 0 < _number(entry) <= self._last_lesson
            )
        return entry.id == one_line(redact(entry.id)) != "unknown"

    def _new_id(self, entry: Entry) -> str:
        if entry.kind == "lesson":
            self._next_lesson += 1
            return f"memory-{self._next_lesson - 1}"
        stem = one_line(redact(entry.id))[:100]
        ids = (
            digest(stem, str(n), size=4) if entry.kind == "fact" else f"{stem}-{n}"
            for n in count(2)
        )
        id = next(id for id in ids if entry_key(entry.kind, id, entry.project) not in self._taken)
        self._taken.add(entry_key(entry.kind, id, entry.project))
        return id

    def _add(self, new: list[tuple[Life, str]]) -> None:
        ids = {life[-1].identity: id for life, id in new}
        moved: dict[str, Entry] = {}
        for entry in self._given.entries:
            if entry.identity not in ids:
                continue
            self.added.update(tombstones.origin(entry))
            moved[entry.identity] = added = self._moved(entry, ids[entry.identity])
            if not added.ended:
                self._changes.put.append(added)
                self._report.entries += 1
            elif added not in self._lives.get(added.identity, ()):
                self._changes.history.append(added)
        for life, _ in new:
            ours = moved[life[-1].identity]
            if not self.links.give(life[-1], ours) and not ours.ended:
                linking.tie(self._reader, self._changes, ours)

    def _moved(self, entry: Entry, id: str) -> Entry:
        """Under a new id it keeps its identity, unless another entry here has that."""
        keeps_identity = (
            id != entry.id and entry.kind != "fact" and entry.identity not in self._lives
        )
        return replace(
            entry,
            id=id,
            uid=entry.identity if keeps_identity else entry.uid,
            citations=list(map(self._sessions.citation, entry.citations)),
            merged_into=self.ids.get(entry.merged_into or "", entry.merged_into),
        )


def _lives(revisions: Iterable[Entry]) -> dict[str, Life]:
    lives: dict[str, Life] = {}
    for entry in revisions:
        lives.setdefault(entry.identity, []).append(entry)
    return lives


def _signs(life: Life) -> dict[str, None]:
    return dict.fromkeys(sign for entry in life for sign in tombstones.origin(entry))


def _words(entry: Entry) -> tuple[str | None, str] | None:
    return (entry.project, canonical(entry.text)) if entry.kind == "fact" else None


def _content(entry: Entry) -> tuple[object, ...]:
    labels = entry.tags, entry.keywords, entry.metadata
    return entry.heading, entry.text, labels, entry.outcome, entry.expires


def _number(entry: Entry) -> int:
    match = re.fullmatch(r"memory-(\d{1,15})", entry.id) if entry.kind == "lesson" else None
    return int(match[1]) if match else 0
