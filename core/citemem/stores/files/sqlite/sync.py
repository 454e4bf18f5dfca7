"""Bringing the index in line with the files, inside one transaction."""

import json
import os
import time
from collections.abc import Callable, Collection
from sqlite3 import Connection
from typing import TypeVar

from citemem.formats import links as link_format
from citemem.formats import messages as transcripts
from citemem.formats.common import NOT_UTF8, Unreadable, lines
from citemem.index.keys import SEQ_BITS
from citemem.model.ids import handle, state_key
from citemem.model.link import Link
from citemem.model.message import Message
from citemem.model.problem import Problem
from citemem.stores.files.disk import atomic, json_files, layout, system
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.sqlite import links, rows, stale_files
from citemem.stores.rows import session_rows

T = TypeVar("T")
_Problems = list[tuple[int, str]]


def describe(paths: Layout, path: str, problems: _Problems) -> list[Problem]:
    file = os.path.normpath(paths.path(path))
    return [Problem(f"{file}:{line}" if line else file, what) for line, what in problems]


def last_lesson(db: Connection) -> int:
    return db.execute("SELECT max(last_lesson) FROM files WHERE last_lesson").fetchone()[0] or 0


class IndexUpdate:
    def __init__(self, db: Connection, paths: Layout) -> None:
        self._db, self._layout = db, paths
        self._entries: set[str] = set()
        self._links: dict[str, Link | None] = {}
        self._messages_left = False
        self.problems: list[Problem] = []
        self.departed: list[str] = []
        """After `finish`: the JSON of each entry that left its file, or changed."""
        self.arrived: set[str] = set()
        """After `finish`: the identities of the entries that are new."""
        self.new_replies: list[Message] = []
        """While claims are watched for: what others than the user say in lines that are new."""
        self.lost_numbers: dict[str, int] = {}
        """By session, its last number, if that message has left the transcript."""
        self.returned: dict[str, set[int]] = {}
        """By session, the numbers of erased messages that its transcript holds."""

    def read(self, source: Source) -> None:
        """Takes a file from the disk."""
        path = self._layout.path(source.path)
        if wait := atomic.seconds_until_settled(path):
            time.sleep(wait)
        stamp, text, fault = atomic.MISSING, "", None
        try:
            if source.holds != "gone":
                stamp = atomic.stamp(path)
                text = atomic.read(path)
        except UnicodeDecodeError:
            fault = NOT_UTF8
        except OSError as error:
            fault = f"it cannot be read: {error.strerror or error}"
            if system.WINDOWS and isinstance(error, PermissionError):
                stamp = atomic.UNSURE  # it may only be in use, and its stamp will not tell
        self.take(source, text, stamp)
        if fault:
            sql = "UPDATE files SET readable = 0, problems = ? WHERE path = ?"
            self._db.execute(sql, (json.dumps([(0, fault)]), source.path))
            self.problems += describe(self._layout, source.path, [(0, fault)])

    def take(self, source: Source, text: str, stamp: int, *, appended: bool = False) -> None:
        """Takes a file's whole text, or what we appended to it."""
        problems: _Problems = []
        last = 0
        if source.path == layout.TIES:
            self._take_links(_parsed(text, link_format.parse, problems), appended)
        elif source.path.startswith(layout.SESSIONS + "/"):
            self._transcript(source, text, problems)
        else:
            from citemem.stores.files.sqlite import sync_entries

            if source.holds == "gone":
                self._entries |= sync_entries.delete_file(self._db, source.path)
            else:
                at = sync_entries.next_position(self._db, source.path) if appended else None
                taken = sync_entries.index_text(self._db, self._layout, source, text, at)
                problems, last = taken.problems, taken.last_lesson
                self._entries |= taken.changed
        self._record(source, stamp, None if appended else problems, last)

    def swap(self, source: Source, swapped: dict[str, str], added: str, stamp: int) -> None:
        """Takes our own rewrite of a flawless file: some chunks' new text, and what was added."""
        from citemem.stores.files.sqlite import sync_entries

        for chunk, text in swapped.items():
            position, key = sync_entries.delete_chunk(self._db, source.path, chunk)
            taken = sync_entries.index_text(self._db, self._layout, source, text, position)
            self._entries |= {key, *taken.changed}
        self.take(source, added, stamp, appended=True)

    def append_messages(self, source: Source, messages: list[Message], stamp: int) -> None:
        self._add(self._number(source, messages[0].session), messages)
        self._record(source, stamp, None, 0)

    def expect_changes(self, seqs: dict[str, set[int]]) -> None:
        """Takes these messages' postings out at once. Session by session takes far longer."""
        numbers = {session: rows.session_number(self._db, session) for session in seqs}
        keys = [n << SEQ_BITS | seq for name, n in numbers.items() if n for seq in seqs[name]]
        sql = f"SELECT key FROM documents WHERE key IN {rows.EACH}"
        posted = [key for (key,) in self._db.execute(sql, [json.dumps(keys)])]
        rows.unpost(self._db, posted)
        rows.queue(self._db, posted)  # in case one turns out to be unchanged

    def finish(self) -> None:
        moves = self._db.execute("SELECT identity, entry_key, json FROM moves").fetchall()
        if moves:
            self._db.execute("DELETE FROM moves")
        self.departed = [record for _, _, record in moves if record]
        self.arrived = {move[0] for move in moves} - {move[0] for move in moves if move[2]}
        remarked = links.update(self._db, self._links, {key for m in moves for key in m[:2]})
        if self._entries or remarked or self._messages_left:
            self._db.execute("UPDATE meta SET generation = ?", [os.urandom(12).hex()])

    def _take_links(self, lines: list[link_format.Line], appended: bool) -> None:
        if appended:
            held = links.stored(self._db, {line.key for line in lines} - self._links.keys())
            self._links |= {key: each.link for key, each in held.items()}
        else:
            self._links = dict.fromkeys(key for (key,) in self._db.execute("SELECT key FROM links"))
        for line in lines:
            self._links[line.key] = line.applied_to(self._links.get(line.key))

    def _record(self, source: Source, stamp: int, problems: _Problems | None, last: int) -> None:
        if stamp == atomic.MISSING:
            self._db.execute("DELETE FROM files WHERE path = ?", [source.path])
            return
        self._db.execute(
            "INSERT INTO files VALUES (?1, ?2, ?3, ?4, 1, ?5, ?6) ON CONFLICT(path) DO UPDATE SET"
            " stamp = ?3, project = ?4, readable = 1, problems = coalesce(?5, problems),"
            " last_lesson = max(last_lesson, ?6)",
            (
                *(source.path, stale_files.group_of(source), stamp, source.project),
                *(None if problems is None else json.dumps(problems), last),
            ),
        )
        self.problems += describe(self._layout, source.path, problems or [])

    def _transcript(self, source: Source, text: str, problems: _Problems) -> None:
        new: dict[int, Message] = {}
        sessions: set[str] = set()

        def parse(line: str) -> None:
            message = transcripts.parse(line)
            if message.session not in sessions and layout.session_source(message.session) != source:
                raise Unreadable("the message's session is not the one this file is named for")
            sessions.add(message.session)
            if new.setdefault(message.seq, message) != message:
                raise Unreadable(f"an earlier line is already message {message.seq}")

        _parsed(text, parse, problems)
        db, messages = self._db, list(new.values())
        row = db.execute("SELECT number FROM sessions WHERE path = ?", [source.path]).fetchone()
        same: set[int] = set()
        if row:
            old = rows.messages(db, "key BETWEEN ? AND ?", rows.span(row[0]))
            same = {m.seq for m in old.values() if new.get(m.seq) == m.whole}
            last = max(old.values(), key=lambda message: message.seq)
            if last.seq > max(new, default=0):
                self.lost_numbers[last.session] = last.seq
            rows.delete(db, "messages", [key for key, m in old.items() if m.seq not in same])
            self._messages_left |= len(same) < len(old)
            db.execute("DELETE FROM activity WHERE number = ?", row)
        if messages:
            number = self._number(source, messages[0].session)
            self._add(number, messages, held=same, erased=self._erased(messages[0].session))
            if links.watches(db):
                self.new_replies += [m for m in messages if m.seq not in same and m.role != "user"]
        elif row:
            db.execute("DELETE FROM sessions WHERE number = ?", row)

    def _erased(self, session: str) -> set[tuple[int, str]]:
        table = json_files.read_table(self._layout.table_path("erased"), state_key(session))
        return {(each[0], each[1]) for record in table.values() for each in record.get("marks", ())}

    def _number(self, source: Source, session: str) -> int:
        number = rows.session_number(self._db, session)
        if number is None:
            number = rows.next_number(self._db)
            row = number, session, handle(session), source.path
            self._db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", row)
        return number

    def _add(
        self,
        number: int,
        messages: list[Message],
        held: Collection[int] = (),
        erased: Collection[tuple[int, str]] = (),
    ) -> None:
        new = {number << SEQ_BITS | m.seq: m for m in messages if m.seq not in held}
        marks = links.marks(self._db, new)
        for key, message in new.items() if erased else ():
            if message.fingerprint[:2] in erased:  # an older copy of the file has brought it back
                marks[key].forgotten.append((0, len(message.text)))
                self.returned.setdefault(message.session, set()).add(message.seq)
        rows.add_messages(self._db, new, marks)
        for row in session_rows(messages):
            self._db.execute(
                "INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
                " ON CONFLICT(number, project) DO UPDATE SET messages = messages + ?3,"
                " last_seq = max(last_seq, ?4), started = min(started, ?5), ended = max(ended, ?6)",
                (number, row.project or "", row.messages, row.last_seq, row.started, row.ended),
            )


def _parsed(text: str, parse: Callable[[str], T], problems: _Problems) -> list[T]:
    found = []
    for number, line in enumerate(lines(text), 1):
        try:
            if line.strip():
                found.append(parse(line))
        except Unreadable as error:
            problems.append((number, str(error)))
    return found
