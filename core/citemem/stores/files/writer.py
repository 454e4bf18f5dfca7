"""Writing a job's changes to the files, in an order that is safe to stop at any point."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING

from citemem.errors import StoreError
from citemem.formats import common
from citemem.formats.messages import render, seq_of
from citemem.model.message import Message
from citemem.protocols.store import LASTING_TABLES, Changes, Turn
from citemem.stores.files import erasure
from citemem.stores.files.disk import atomic, json_files, layout
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.sqlite import hidden_turns
from citemem.stores.files.sqlite.stale_files import ChangeDetector
from citemem.stores.files.sqlite.sync import IndexUpdate, describe

if TYPE_CHECKING:
    from citemem.stores.files.edits import Edit


class StaleFile(Exception):
    """The job saw an older version of this file. Sync it, and run the job again."""

    def __init__(self, source: Source) -> None:
        self.source = source


class Writer:
    """The caller holds the store's lock, and afterwards runs `steps` to update the index."""

    def __init__(self, db: Connection, paths: Layout, watch: ChangeDetector) -> None:
        self._db, self._layout, self._watch = db, paths, watch
        self._stamps: dict[str, int] = {}
        self._erasing = False
        self.steps: list[Callable[[IndexUpdate], None]] = []

    def write(self, changes: Changes) -> None:
        edits: list[Edit] = []
        self._erasing = changes.erases
        if changes.erases:
            erasure.check(self._db, self._layout, changes)
        if changes.put or changes.remove or changes.erase_entries:
            from citemem.stores.files.edits import plan

            edits = plan(self._db, self._layout, changes, self._current)
        # Records of what must not come back go first, and a cursor after the work that it covers.
        self._state(changes, *LASTING_TABLES, "counters")
        json_files.append_lines(
            self._layout.path(layout.HISTORY),
            [entry.to_record() for entry in changes.history],
        )
        self._messages(changes.messages)
        if changes.erases:
            erasure.traces(self._layout, changes)
        for session, seqs in changes.erase_messages.items():
            self._erase_messages(session, seqs)
        # A turn linked to a missing entry counts as forgotten, so links are written after a new
        # entry and before a removal.
        self._tie({key: turns for key, turns in changes.ties.items() if not turns})
        for edit in (edit for edit in edits if not edit.only_removes):
            self._edit(edit)
        self._tie({key: turns for key, turns in changes.ties.items() if turns})
        for edit in (edit for edit in edits if edit.only_removes):
            self._edit(edit)
        self._state(changes, "outdated", "cursors")
        json_files.append_lines(self._layout.path(layout.PASSES), changes.passes)

    def _state(self, changes: Changes, *tables: str) -> None:
        for (table, key), record in changes.state.items():
            if table in tables:
                path = os.path.join(self._layout.table_path(table), key + ".json")
                json_files.write_one(path, record)

    def _tie(self, ties: dict[str, list[Turn]]) -> None:
        if ties:
            self._append(Source(layout.TIES, "ties"), hidden_turns.render(ties))

    def _messages(self, messages: list[Message]) -> None:
        sessions: dict[str, list[Message]] = {}
        for message in messages:
            sessions.setdefault(message.session, []).append(message)
        many = len(sessions) > 1
        for session, added in sessions.items():
            source, text = layout.session_source(session), "".join(map(render, added))
            stamp = self._change(source, partial(atomic.append, text=text, in_batch=many))
            self.steps.append(
                partial(IndexUpdate.append_messages, source=source, messages=added, stamp=stamp)
            )
        if many:
            atomic.sync_folder(self._layout.path(layout.SESSIONS))

    def _erase_messages(self, session: str, seqs: set[int]) -> None:
        source = layout.session_source(session)
        lines = common.lines(self._current(source, read=True))
        numbered = [(seq_of(line), line) for line in lines]
        sql = "SELECT sum(messages) FROM activity JOIN sessions USING (number) WHERE id = ?"
        held = self._db.execute(sql, [session]).fetchone()[0] or 0
        # With the last readable message go the lines that could not be read.
        kept = "" if len(seqs) >= held else "".join(line for n, line in numbered if n not in seqs)
        self._replace(source, kept)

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
        folder = self._watch.folder_stamp(source)
        try:
            stamp = act(self._layout.path(source.path), expected=self._stamps[source.path])
        except atomic.Changed:
            raise StaleFile(source) from None
        self._stamps[source.path] = stamp
        self._watch.wrote(source, stamp, folder)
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
