"""`import_paths`: reading each file, and adding what it holds to the store."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from citemem.errors import InvalidInput, StoreError
from citemem.memory import Memory
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.scope import Scope
from citemem.spaces import opening
from citemem.transfer import snapshot
from citemem.transfer.chat import Chat
from citemem.transfer.drafts import drafts_of
from citemem.transfer.merge import chats
from citemem.transfer.merge.run import merge
from citemem.transfer.merge.validation import checked
from citemem.transfer.projects import project_of
from citemem.transfer.reading import KNOWN_KINDS, Chats, EntryFile, Export, FileReader
from citemem.transfer.report import Report
from citemem.transfer.sources import entry_files
from citemem.transfer.sources.files import UNREADABLE, Source, opened, walk
from citemem.transfer.sources.host_logs import LogSource

_BATCH = 10_000
"""Messages in one write: few enough not to keep an agent waiting for the lock."""


def import_paths(
    memory: Memory,
    paths: Iterable[str | os.PathLike[str]],
    *,
    distill: bool = True,
    skip_projects: Collection[str] = (),
    advance: Callable[[int], None] = lambda count: None,
    **logs: LogSource,
) -> Report:
    """Imports files and folders. What names no project of its own goes to `memory`'s, if any.

    Unless `distill`, new chats count as distilled. Chats in `skip_projects` are left out.
    `advance` is told how many messages were read. Each further keyword adds a reader of one host's
    logs, such as `dsh=citemem_dsh.logs`.
    """
    for name, source in logs.items():
        if not isinstance(source, LogSource):
            raise InvalidInput(f"{name} is neither an option of import_paths nor a LogSource.")
    run = _Import(memory, logs, distill, skip_projects, advance)
    for path in paths:
        run.take(Path(path).expanduser())
    return run.finish()


@dataclass
class _Import:
    memory: Memory
    logs: dict[str, LogSource]
    distill: bool
    skip_projects: Collection[str]
    advance: Callable[[int], None]
    report: Report = field(default_factory=Report)
    recognised_files: int = 0
    waiting_chats: list[chats.CheckedChat] = field(default_factory=list)
    waiting_messages: int = 0
    waiting_forks: list[tuple[Chat, Source]] = field(default_factory=list)
    waiting_entries: list[tuple[Path, list[Entry]]] = field(default_factory=list)

    def take(self, path: Path) -> None:
        before = self.recognised_files, len(self.report.problems)
        for each in walk(path, self.report) if path.is_dir() else [path]:
            with self._reporting(each):
                if each.is_dir():
                    self._take_store(each)
                    continue
                for source in opened(each, self.report, named=each == path):
                    with self._reporting(source.path):
                        self._take_file(source)
        if before == (self.recognised_files, len(self.report.problems)):
            self.report.problem(str(path), f"it holds none of: {KNOWN_KINDS}")

    def finish(self) -> Report:
        # A fork's copies are known only once the sessions that it goes on from are stored.
        for chat, source in sorted(self.waiting_forks, key=lambda fork: len(fork[0].forked_from)):
            self._write_chats()
            self._take_chat(chat, source)
        self._write_chats()
        report, store = self.report, self.memory._store.whole_user()
        # Last, because the sessions tell which project a folder of notes stands for.
        logs = self.logs.values()
        for given in entry_files.snapshots(self.memory, self.waiting_entries, logs, report):
            report.add(merge(store, given))
        store.read(lambda reader: reader.index)  # so that the next search does not build it
        report.left_out = {what: count for what, count in report.left_out.items() if count}
        report.remarks = list(dict.fromkeys(report.remarks))
        report.missing_folders = sorted(set(report.missing_folders))
        return report

    @contextmanager
    def _reporting(self, path: Path) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            self.report.problem(str(path), "it is not UTF-8 text; save it again as UTF-8")
        except RecursionError:
            self.report.problem(str(path), "it is nested too deeply")
        except (InvalidInput, *UNREADABLE) as error:
            self.report.problem(str(path), getattr(error, "strerror", None) or error)

    def _take_file(self, source: Source) -> None:
        with FileReader(self.memory, self.logs, self.report).read(source) as content:
            self.recognised_files += content is not None
            if isinstance(content, EntryFile):
                self.waiting_entries.append((source.path, content.entries))
            elif isinstance(content, Export):
                self._merge(content, str(source.path))
            elif isinstance(content, Chats):
                if self.memory._store.space_name:
                    raise InvalidInput("it holds chats, and a space holds entries only")
                if not self.memory.settings.keeps_transcripts:
                    raise InvalidInput(
                        "the store keeps no messages: its `kinds` setting leaves them out"
                    )
                for chat in content.chats:
                    if chat.forked_from:
                        self.waiting_forks.append((chat, source))
                    else:
                        self._take_chat(chat, source)

    def _take_chat(self, chat: Chat, source: Source) -> None:
        with self._reporting(source.path):
            self._queue_chat(chat, source.saved)
        if self.waiting_messages >= _BATCH:
            self._write_chats()

    def _queue_chat(self, chat: Chat, saved: datetime) -> None:
        if chat.is_distillation:
            self.report.left_out["sessions in which a coding agent distilled for citemem"] += 1
            return
        session = None if chat.session is None else validation.name("session", chat.session)
        project = project_of(self.memory, chat, self.report)
        if project in self.skip_projects:
            self.report.left_out["sessions of projects where memory is off"] += 1
        elif drafts := drafts_of(self.memory._store, chat, project, saved, self.report):
            self.waiting_chats.append(chats.CheckedChat(session, drafts, drafts.has_gaps))
            self.waiting_messages += len(drafts)

    def _write_chats(self) -> None:
        batch, count = self.waiting_chats, self.waiting_messages
        self.waiting_chats, self.waiting_messages = [], 0
        if batch:
            job = partial(chats.add, chats=batch, distill=self.distill)
            self.report.add(self.memory._store.whole_user().write(job))
            self.advance(count)

    def _take_store(self, folder: Path) -> None:
        try:
            other = Memory(folder)
        except StoreError as error:
            raise InvalidInput(str(error)) from None
        self.recognised_files += 1
        with other:
            parts = map(snapshot.of_store, snapshot.every_part(other._store))
            self._merge(Export(parts, bool(other.users())), str(folder))

    def _merge(self, export: Export, name: str) -> None:
        """Each part goes to its own user or space. A chosen one takes the only part, or its own."""
        self._write_chats()
        home = self.memory._store
        chosen = home.scope.user, home.space_name
        for part in export.users:
            if any(chosen):
                is_other = export.has_several_users and (part.user, part.space) != chosen
                if is_other or (part.space and not home.space_name):
                    self.report.left_out["shared spaces" if part.space else "other users"] += 1
                    continue
                store = replace(home, scope=Scope(home.scope.user))
            elif part.space:
                self.report.remarks.append(f"{name} has the shared space {part.space}.")
                store = opening.named(home, part.space).store
            else:
                if part.user is not None and not export.has_several_users:
                    self.report.remarks.append(f"{name} is the memory of the user {part.user}.")
                store = replace(home, scope=Scope(part.user))
            store = store.whole_user()
            self.report.add(merge(store, checked(store, part, name, self.report)))
            self.advance(sum(map(len, part.sessions.values())))
