"""Recognising each file by what it holds, and handing it to the module for its kind."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from citemem import limits
from citemem.errors import InvalidInput, StoreError
from citemem.memory import Memory
from citemem.model.entry import Entry
from citemem.model.kinds import EntryKind
from citemem.model.scope import Scope
from citemem.transfer import archive, snapshot
from citemem.transfer.chat import Chat, Located
from citemem.transfer.merge import chats
from citemem.transfer.merge.run import merge
from citemem.transfer.merge.validation import checked
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot
from citemem.transfer.sources import chatgpt, claude_code, entry_files, message_lists
from citemem.transfer.sources.files import UNREADABLE, Source, opened, walk
from citemem.transfer.sources.host_logs import LogSource
from citemem.transfer.sources.json_values import Record, records

_BATCH = 10_000
"""Messages in one write: few enough not to keep an agent waiting for the lock."""
_UNKNOWN = (
    "it is none of: a list of {role, content} messages, a ChatGPT export, a Claude Code session, "
    "a host's log given as a file to `citemem import`, a file of entries, a citemem export"
)


def import_paths(
    memory: Memory,
    paths: Iterable[str | os.PathLike[str]],
    *,
    distill: bool = True,
    advance: Callable[[int], None] = lambda count: None,
    **logs: LogSource,
) -> Report:
    """Imports files and folders. What names no project of its own goes to `memory`'s, if any.

    Unless `distill`, new chats count as distilled. `advance` is told how many messages were read.
    Each further keyword adds a reader of one host's logs, such as `dsh=citemem_dsh.logs`.
    """
    for name, source in logs.items():
        if not isinstance(source, LogSource):
            raise InvalidInput(f"{name} is neither an option of import_paths nor a LogSource.")
    run = _Import(memory, logs, distill, advance)
    for path in paths:
        run.take(Path(path).expanduser())
    return run.finish()


class _Import:
    def __init__(
        self,
        memory: Memory,
        logs: Mapping[str, LogSource],
        distill: bool,
        advance: Callable[[int], None],
    ) -> None:
        self._memory, self._logs, self._distill, self._advance = memory, logs, distill, advance
        self._store, self._report = memory._store.whole_user(), Report()
        self._waiting: list[chats.CheckedChat] = []
        self._waiting_messages = self._recognised = 0
        self._entry_files: list[tuple[Path, list[Entry]]] = []

    def take(self, path: Path) -> None:
        recognised, problems = self._recognised, len(self._report.problems)
        for each in walk(path, self._report) if path.is_dir() else [path]:
            with self._reporting(each):
                if each.is_dir():
                    self._other_store(each)
                    continue
                for source in opened(each, named=each == path):
                    with self._reporting(source.path):
                        self._file(source)
        if (recognised, problems) == (self._recognised, len(self._report.problems)):
            self._report.problem(str(path), _UNKNOWN.replace("is none", "holds none"))

    def finish(self) -> Report:
        self._flush()
        # Last, because the sessions tell which project a folder of notes stands for.
        logs = self._logs.values()
        for given in entry_files.snapshots(self._memory, self._entry_files, logs, self._report):
            self._report.add(merge(self._store, given))
        self._store.read(lambda reader: reader.index)  # so that the next search does not build it
        self._report.remarks = list(dict.fromkeys(self._report.remarks))
        return self._report

    @contextmanager
    def _reporting(self, path: Path) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            self._report.problem(str(path), "it is not UTF-8 text; save it again as UTF-8")
        except RecursionError:
            self._report.problem(str(path), "it is nested too deeply")
        except (InvalidInput, *UNREADABLE) as error:
            self._report.problem(str(path), getattr(error, "strerror", None) or error)

    def _file(self, source: Source) -> None:
        for host, logs in self._logs.items():
            if source.path.is_file() and logs.is_log(source.path):
                return self._host_log(source, host, logs)
        if source.path.suffix.lower() == ".md" and self._markdown(source):
            return None
        faults, name = Report(), str(source.path)
        with source.text() as file:
            found = records(file, lambda line, what: faults.problem(f"{name}:{line}", what))
            first = list(islice(found, 1))
            if first and isinstance(items := first[0][1], list) and archive.recognises(*items[:1]):
                first = list(enumerate(items, 1))
            if first and archive.recognises(header := first[0][1]):
                try:
                    parts = archive.sections(chain(first, found), name, faults)
                    return self._users(parts, name, several=bool(header.get("all_users")))
                finally:
                    self._report.add(faults)
            values = _located_values([*first, *found], name)
        return self._values(source, values, faults)

    def _values(self, source: Source, values: list[Located], faults: Report) -> None:
        def any_is(test: Callable[[Any], bool]) -> bool:
            return any(test(value) for _, value in values[:200])

        if any_is(archive.is_part):
            raise InvalidInput(
                "it is a piece of a citemem store or export, which does not say what was "
                "forgotten; import the store's folder, or the export with its first line"
            )
        for kind, test in (
            (chatgpt, chatgpt.recognises),
            (claude_code, claude_code.recognises),
            # In a folder, other programs' records can have a sender and a text too.
            (message_lists, partial(message_lists.recognises, any_role=source.named)),
        ):
            if any_is(test):
                self._report.add(faults)
                return self._chats(source, kind.chats(values, self._report))
        if any_is(partial(entry_files.is_fact, path=source.path)):
            return self._entries(source, "fact", _whole(source))
        if source.named and self._markdown(source):
            return None
        if faults.problems and (source.named or source.path.suffix != ".md") and not values:
            self._report.problems += faults.problems[:1]
        elif source.named:
            self._report.problem(str(source.path), _UNKNOWN if values else "it holds no messages")
        else:
            self._report.left_out["files of other kinds"] += 1
        return None

    def _markdown(self, source: Source) -> bool:
        if kind := entry_files.markdown_kind(text := _whole(source), source.path):
            self._entries(source, kind, text)
        elif not source.named:
            self._report.left_out["files of other kinds"] += 1
        return bool(kind) or not source.named

    def _host_log(self, source: Source, host: str, logs: LogSource) -> None:
        if not source.named and logs.is_outdated(source.path):
            self._report.left_out[f"earlier copies of {host.upper()} logs"] += 1
        else:
            self._chats(source, [logs.read_chat(source.path)])

    def _chats(self, source: Source, found: Iterable[Chat]) -> None:
        self._recognised += 1
        if not self._memory.settings.keeps_transcripts:
            raise InvalidInput("the store keeps no messages: its `kinds` setting leaves them out")
        for chat in found:
            with self._reporting(source.path):
                ready = chats.checked_chat(self._memory, chat, source.saved, self._report)
                self._waiting += [ready] if ready.drafts else []
                self._waiting_messages += len(ready.drafts)
            if self._waiting_messages >= _BATCH:
                self._flush()

    def _flush(self) -> None:
        batch, count, self._waiting, self._waiting_messages = (
            self._waiting,
            self._waiting_messages,
            [],
            0,
        )
        if batch:
            job = partial(chats.add, chats=batch, distill=self._distill)
            self._report.add(self._store.write(job))
            self._advance(count)

    def _entries(self, source: Source, kind: EntryKind, text: str) -> None:
        self._recognised += 1
        found = list(entry_files.entries(kind, text, source.path, self._report))
        self._entry_files.append((source.path, found))

    def _other_store(self, folder: Path) -> None:
        def parts(other: Memory) -> Iterator[Snapshot]:
            for user in [None, *other.users()]:
                yield other._store.backend.read(Scope(user, every_project=True), snapshot.take)

        try:
            other = Memory(folder)
        except StoreError as error:
            raise InvalidInput(str(error)) from None
        with other:
            self._users(parts(other), str(folder), several=bool(other.users()))

    def _users(self, parts: Iterable[Snapshot], name: str, *, several: bool) -> None:
        """Each part goes to its own user. A chosen user takes the only part, or else their own."""
        self._recognised += 1
        self._flush()
        chosen = self._memory.user
        for part in parts:
            if chosen is not None and several and part.user != chosen:
                self._report.left_out["other users"] += 1
                continue
            if chosen is None and part.user is not None and not several:
                self._report.remarks.append(f"{name} is the memory of the user {part.user}.")
            store = replace(self._store, scope=Scope(chosen or part.user, every_project=True))
            self._report.add(merge(store, checked(part, name, self._report)))
            self._advance(sum(map(len, part.sessions.values())))


def _located_values(found: list[Record], name: str) -> list[Located]:
    """A file that is one list stands for its items."""
    if len(found) == 1 and isinstance(items := found[0][1], list):
        return [(f"{name}, item {number}", item) for number, item in enumerate(items, 1)]
    return [(f"{name}:{line}", value) for line, value in found]


def _whole(source: Source) -> str:
    with source.text() as file:
        if len(text := file.read(limits.FILE_BYTES + 1)) > limits.FILE_BYTES:
            raise InvalidInput(f"it is larger than {limits.FILE_BYTES:,} bytes")
    return text
