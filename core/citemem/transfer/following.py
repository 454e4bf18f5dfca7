"""Logging a session file that a coding agent is still writing, as `import_paths` would read it."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import IO, NamedTuple

from citemem import clock
from citemem.memory import Memory
from citemem.model import validation
from citemem.model.problem import Problem
from citemem.transcripts import append
from citemem.transfer.chat import Chat, Located
from citemem.transfer.drafts import drafts_of
from citemem.transfer.report import Report
from citemem.transfer.sources import session_files

_READERS = {"claude-code": "claude_code", "codex": "codex"}
_BATCH_BYTES = 2_000_000
"""Read for one write, so that a caller that runs out of time keeps most of its progress."""


class Progress(NamedTuple):
    offset: int
    """Where the next call should start. What it reads again is not stored again."""
    messages: int
    """How many were new."""
    problems: list[Problem]


def follow(
    memory: Memory, program: str, path: str | os.PathLike[str], offset: int = 0
) -> Iterator[Progress]:
    """Logs the whole lines from `offset` on to `memory`'s project, and yields after each write.

    `program` is "claude-code" or "codex". A file that is shorter than `offset` is read anew.
    """
    reader = _module(program).Reader()
    with open(path, "rb") as file:
        tail = _Tail(file, reader, offset)
        while not tail.is_at_end:
            report, added = Report(), 0
            for chat in session_files.chats(reader, tail.next_batch(report), report):
                added += 0 if chat.is_distillation else _log(memory, chat, report)
                chat.messages.clear()  # the reader goes on with the same chat
            yield Progress(tail.settled_offset, added, report.problems)


def _log(memory: Memory, chat: Chat, report: Report) -> int:
    store, session = memory._apply_retention(), chat.session or ""
    drafts = drafts_of(store, chat, memory.project, clock.now(), report)
    return len(append.log(store, session, drafts, history=False))


def typed_words(program: str, prompt: str) -> str:
    """A prompt without what the program put in it. Empty if it is only a notice or a command."""
    return str(_module(program).own_words(prompt))


def _module(program: str) -> ModuleType:
    name = _READERS[validation.choice("program", program, _READERS)]
    return import_module(f"citemem.transfer.sources.{name}")


class _Tail:
    """A file's records from an offset on, and the last place where the reader had nothing open."""

    def __init__(self, file: IO[bytes], reader: session_files.SessionReader, offset: int) -> None:
        self._file, self._reader = file, reader
        size = os.fstat(file.fileno()).st_size
        self.settled_offset = offset if offset <= size else 0
        self.is_at_end = self.settled_offset == size
        if self.settled_offset and not self.is_at_end and reader.needs_header:
            session_files.chats(reader, self._record(file.readline(), Report()), Report())
        file.seek(self.settled_offset)

    def next_batch(self, report: Report) -> Iterator[Located]:
        end = self._file.tell() + _BATCH_BYTES
        while self._file.tell() < end:
            if not (line := self._file.readline()).endswith(b"\n"):
                self.is_at_end = True  # a line without its end is still being written
                return
            yield from self._record(line, report)
            if self._reader.settled:
                self.settled_offset = self._file.tell()

    def _record(self, line: bytes, report: Report) -> Iterator[Located]:
        where = f"{self._file.name}, byte {self._file.tell() - len(line)}"
        if not line.isspace():
            with report.reading(where, "a line of JSON"):
                yield where, json.loads(line)
