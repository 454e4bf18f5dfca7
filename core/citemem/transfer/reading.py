"""Recognising a file by what it holds, and reading it with the module for its kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from citemem.errors import InvalidInput
from citemem.memory import Memory
from citemem.model.entry import Entry
from citemem.transfer import archive
from citemem.transfer.chat import Chat, Located
from citemem.transfer.projects import project_of_directory
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot
from citemem.transfer.sources import (
    agent_notes,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    entry_files,
    gemini_cli,
    mem0,
    message_lists,
)
from citemem.transfer.sources.files import Source
from citemem.transfer.sources.host_logs import LogSource
from citemem.transfer.sources.json_values import Record, records

KNOWN_KINDS = (
    "a list of {role, content} messages; an export of ChatGPT, Claude.ai, Mem0 or citemem; a "
    "session of Claude Code, Codex or Gemini CLI; a DSH log, given as a file to `citemem import`; "
    "a file of entries; CLAUDE.md, AGENTS.md or MEMORY.md"
)
_OTHER_FILES = "files of other kinds"
_LOOK_AHEAD = 200
"""A file's kind must show within this many values."""
_WRAPPERS = ("conversations", "results", "memories", "data")


class Chats(NamedTuple):
    chats: Iterable[Chat]


class EntryFile(NamedTuple):
    """One of citemem's own three formats, whose projects are settled once the chats are in."""

    entries: list[Entry]


class Export(NamedTuple):
    users: Iterable[Snapshot]
    has_several_users: bool = False


Content = Chats | EntryFile | Export


class FileReader(NamedTuple):
    memory: Memory
    logs: Mapping[str, LogSource]
    report: Report

    @contextmanager
    def read(self, source: Source) -> Iterator[Content | None]:
        """None if the file is skipped or reported. An export is read while it is merged."""
        found: Content | None
        if found := self._host_log(source):
            yield found
            return
        if source.path.suffix.lower() == ".md":
            found = self._markdown(source)
            if found or not source.named:
                self.report.left_out[_OTHER_FILES] += not found
                yield found
                return
        faults, name = Report(), str(source.path)
        with source.text() as file:
            rest = records(file, lambda line, what: faults.problem(f"{name}:{line}", what))
            first = list(islice(rest, 1))
            if first and isinstance(items := first[0][1], list) and archive.recognises(*items[:1]):
                first = list(enumerate(items, 1))
            if first and archive.recognises(header := first[0][1]):
                try:
                    parts = archive.sections(chain(first, rest), name, faults)
                    yield Export(parts, bool(header.get("all_users")))
                finally:
                    self.report.add(faults)
                return
            values = _located_values([*first, *rest], name)
        if found := self._json(source, values):
            self.report.add(faults)
        else:
            found = self._fact_file(source, values)
        if not found and source.named:  # it may be Markdown under another suffix
            found = self._markdown(source)
        if not found:
            self._unknown(source, values, faults)
        yield found

    def _host_log(self, source: Source) -> Chats | None:
        for host, logs in self.logs.items():
            if source.path.is_file() and logs.is_log(source.path):
                if source.named or not logs.is_outdated(source.path):
                    return Chats([logs.read_chat(source.path)])
                self.report.left_out[f"earlier copies of {host.upper()} logs"] += 1
                return Chats([])
        return None

    def _json(self, source: Source, values: Sequence[Located]) -> Content | None:
        if _holds(values, archive.is_part):
            raise InvalidInput(
                "it is a piece of a citemem store or export, which does not say what was "
                "forgotten; import the store's folder, or the export with its first line"
            )
        for program in (chatgpt, claude_ai, codex, claude_code):
            if _holds(values, program.recognises):
                return Chats(program.chats(values, self.report))
        if _holds(values, gemini_cli.recognises):
            return Chats(gemini_cli.chats(values, source.path, self.report))
        if _holds(values, mem0.recognises):
            return Export([Snapshot(entries=list(mem0.entries(values, self.memory, self.report)))])
        # In a folder, other programs' records can have a sender and a text too.
        if _holds(values, partial(message_lists.recognises, any_role=source.named)):
            return Chats(message_lists.chats(values, self.report))
        return None

    def _fact_file(self, source: Source, values: Sequence[Located]) -> EntryFile | None:
        if not _holds(values, partial(entry_files.is_fact, path=source.path)):
            return None
        return EntryFile(
            list(entry_files.entries("fact", source.whole(), source.path, self.report))
        )

    def _markdown(self, source: Source) -> Content | None:
        path = source.path
        if kind := entry_files.markdown_kind(text := source.whole(), path):
            return EntryFile(list(entry_files.entries(kind, text, path, self.report)))
        if not agent_notes.recognises(path, named=source.named):
            return None
        project = self.memory.project
        if directory := agent_notes.directory(path):
            project = project_of_directory(self.memory, directory, self.report)
        return Export(
            [Snapshot(entries=list(agent_notes.notes(text, path, source.saved, project)))]
        )

    def _unknown(self, source: Source, values: Sequence[Located], faults: Report) -> None:
        is_markdown = source.path.suffix.lower() == ".md"
        if faults.problems and not values and not is_markdown:
            self.report.problems.append(faults.problems[0])
        elif not source.named:
            self.report.left_out[_OTHER_FILES] += 1
        elif values or faults.problems:
            self.report.problem(str(source.path), f"it is none of: {KNOWN_KINDS}")
        else:
            self.report.problem(str(source.path), "it holds no messages")


def _holds(values: Sequence[Located], test: Callable[[Any], bool]) -> bool:
    return any(test(value) for _, value in values[:_LOOK_AHEAD])


def _located_values(found: list[Record], name: str) -> list[Located]:
    """A file that is one list stands for its items, as does one that wraps an app's list."""
    if len(found) == 1 and isinstance(items := _unwrapped(found[0][1]), list):
        return [(f"{name}, item {number}", item) for number, item in enumerate(items, 1)]
    return [(f"{name}:{line}", value) for line, value in found]


def _unwrapped(value: Any) -> Any:
    for key in _WRAPPERS if isinstance(value, dict) else ():
        if isinstance(items := value.get(key), list) and any(
            app.recognises(item)
            for item in items[:_LOOK_AHEAD]
            for app in (chatgpt, claude_ai, mem0)
        ):
            return items
    return value
