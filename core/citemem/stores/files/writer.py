"""Writing a job's changes to the files, in an order that is safe to stop at any point."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING, get_args

from citemem.errors import StoreError
from citemem.formats import common
from citemem.formats import links as link_format
from citemem.formats.messages import render, seq_of
from citemem.model.link import Link, link_keys
from citemem.model.message import Message
from citemem.protocols.store import LASTING_TABLES, Changes, Table
from citemem.stores.files import logs
from citemem.stores.files.disk import atomic, json_files, layout
from citemem.stores.files.disk.layout import Layout, Source, StaleFile
from citemem.stores.files.sqlite import links
from citemem.stores.files.sqlite.sync import IndexUpdate, describe

if TYPE_CHECKING:
    from citemem.stores.files.edits import Edit

_FIRST: tuple[Table, ...] = (*LASTING_TABLES, "counters")
_LAST: tuple[Table, ...] = tuple(table for table in get_args(Table) if table not in _FIRST)


class Writer:
    """The caller holds the store's lock, and afterwards runs `steps` to update the index."""

    def __init__(self, db: Connection, paths: Layout) -> None:
        self._db, self._layout = db, paths
        self._stamps: dict[str, int] = {}
        self._erasing = False
        self.made_a_file = False
        """Whether the index is to gain one."""
        self.steps: list[Callable[[IndexUpdate], None]] = []

    def write(self, changes: Changes) -> None:
        edits: list[Edit] = []
        self._erasing = changes.erases
        if changes.erases:
            from citemem.stores.files import copies, erasure

            copies.check(self._db, self._layout, changes)
        if changes.put or changes.remove:
            from citemem.stores.files.edits import plan

            edits = plan(self._db, self._layout, changes, self._current)
        # Records of what must not come back go first, and a cursor after the work that it covers.
        self._state(changes, *_FIRST)
        json_files.append_lines(
            self._layout.path(layout.HISTORY),
            [entry.to_record() for entry in changes.history],
        )
        # A link to a missing entry hides sentences, so it follows a new entry, and precedes new
        # messages. An erasure that is run again needs the links, so there they go last.
        late = changes.links.keys() if changes.erases else link_keys(changes.put)
        self._link({key: link for key, link in changes.links.items() if key not in late})
        self._messages(changes.messages)
        # Copies go before what they were found by, so that an erasure can be run again.
        if changes.erases:
            erasure.traces(self._layout, changes)
        logs.rewrite_passes_and_shown(self._layout, changes)
        rewritten = _by_session(changes.rewrite_messages)
        changing = changes.erase_messages | {s: {m.seq for m in rewritten[s]} for s in rewritten}
        if len(changing) > 1:
            self.steps.append(partial(IndexUpdate.expect_changes, seqs=changing))
        for session in reversed(changing):
            erased = changes.erase_messages.get(session, set())
            self._rewrite_transcript(session, erased, rewritten.get(session, []))
        logs.rewrite_history(self._layout, changes)
        for edit in (edit for edit in edits if not edit.only_removes):
            self._edit(edit)
        self._link({key: link for key, link in changes.links.items() if key in late})
        for edit in (edit for edit in edits if edit.only_removes):
            self._edit(edit)
        self._state(changes, *_LAST)
        for session in changes.clear_shown:
            atomic.remove(self._layout.path(layout.shown_path(session)))
        for session, records in changes.shown.items():
            # A session does without a record that is lost, and this is written at every turn.
            path = self._layout.path(layout.shown_path(session))
            json_files.append_lines(path, records, durable=False)
        json_files.append_lines(self._layout.path(layout.PASSES), changes.passes)
        # In git, the emptied file lets what another clone still adds to it merge with no conflict.
        if changes.ended_projects and not self._layout.is_in_git(layout.FACTS):
            self._layout.projects.remove_emptied(changes.ended_projects)

    def _state(self, changes: Changes, *tables: str) -> None:
        for (table, key), record in changes.state.items():
            if table == "renames" and table in tables:  # the one table that git carries
                json_files.append_lines(self._layout.path(layout.RENAMES), [record | {"key": key}])
            elif table in tables:
                path = os.path.join(self._layout.table_path(table), key + ".json")
                json_files.write_one(path, record)

    def _link(self, wanted: dict[str, Link | None]) -> None:
        if not wanted:
            return
        source = Source(layout.TIES, "ties")
        if self._erasing:  # earlier lines hold hashes of the erased words
            lines = common.lines(self._current(source, read=True))
            kept = [
                line.rstrip() + "\n" for line in lines if link_format.key_of(line) not in wanted
            ]
            new = [link_format.render(key, link) for key, link in wanted.items() if link]
            self._replace(source, "".join(kept + new))
        else:
            old = {key: each.link for key, each in links.stored(self._db, wanted).items()}
            changed = [key for key, link in wanted.items() if link != old.get(key)]
            if text := "".join(link_format.render(k, wanted[k], old.get(k)) for k in changed):
                self._append(source, text)

    def _messages(self, messages: list[Message]) -> None:
        sessions = _by_session(messages)
        many = len(sessions) > 1
        for session, added in sessions.items():
            source, text = layout.session_source(session), "".join(map(render, added))
            stamp = self._change(source, partial(atomic.append, text=text, in_batch=many))
            self.steps.append(
                partial(IndexUpdate.append_messages, source=source, messages=added, stamp=stamp)
            )
        if many:
            atomic.sync_folder(self._layout.path(layout.SESSIONS))

    def _rewrite_transcript(self, session: str, erased: set[int], changed: list[Message]) -> None:
        from citemem.stores.files.copies import message_count

        source = layout.session_source(session)
        lines = common.lines(self._current(source, read=True))
        new_lines: dict[int | None, str] = {message.seq: render(message) for message in changed}
        new_lines.update(dict.fromkeys(erased, ""))
        if len(erased) >= message_count(self._db, session):
            lines = []  # with the last readable message go the lines that could not be read
        self._replace(source, "".join(new_lines.get(seq_of(line), line) for line in lines))

    def _edit(self, edit: Edit) -> None:
        source, text, added, swapped, _ = edit
        if text is None:
            self._append(source, added)
        elif swapped is None:
            self._replace(source, text)
        else:
            stamp = self._change(source, self._replacing(source, text))
            self.steps.append(lambda index: index.swap(source, swapped, added, stamp))

    def _append(self, source: Source, text: str) -> None:
        stamp = self._change(source, partial(atomic.append, text=text))
        self.steps.append(lambda index: index.take(source, text, stamp, appended=True))

    def _replace(self, source: Source, text: str) -> None:
        stamp = self._change(source, self._replacing(source, text))
        self.steps.append(lambda index: index.take(source, text, stamp))

    def _replacing(self, source: Source, text: str) -> Callable[..., int]:
        if text or source.holds not in ("note", "message"):
            return partial(atomic.replace, text=text)
        return partial(atomic.remove, behind_link=self._erasing)

    def _change(self, source: Source, act: Callable[..., int]) -> int:
        if source.path not in self._stamps:
            self._know(source)
        try:
            stamp = act(self._layout.path(source.path), expected=self._stamps[source.path])
        except atomic.Changed:
            raise StaleFile(source) from None
        self.made_a_file |= self._stamps[source.path] == atomic.MISSING
        self._stamps[source.path] = stamp
        return stamp

    def _current(self, source: Source, *, read: bool) -> str:
        """Checks that the file is what the job saw, and may be written. If asked, its text."""
        self._know(source)
        path = self._layout.path(source.path)
        text = json_files.text_of(path) if read else ""
        if atomic.stamp(path) != self._stamps[source.path]:
            raise StaleFile(source)
        return text

    def _know(self, source: Source) -> None:
        sql = "SELECT stamp, readable, problems FROM files WHERE path = ?"
        stamp, readable, problems = self._db.execute(sql, [source.path]).fetchone() or (0, 1, "")
        if not readable:
            raise StoreError(str(describe(self._layout, source.path, json.loads(problems))[0]))
        self._stamps[source.path] = stamp


def _by_session(messages: list[Message]) -> dict[str, list[Message]]:
    sessions: dict[str, list[Message]] = {}
    for message in messages:
        sessions.setdefault(message.session, []).append(message)
    return sessions
