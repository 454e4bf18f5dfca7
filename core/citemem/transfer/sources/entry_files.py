"""Files of facts, lessons and notes, read without opening their folder as a store."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from citemem.entries import citations
from citemem.formats import notes
from citemem.formats.by_kind import FORMATS
from citemem.formats.common import Unreadable
from citemem.memory import Memory
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.kinds import EntryKind
from citemem.protocols.store import Reader
from citemem.stores.files.disk.layout import FACTS, USER_NOTES
from citemem.transfer.merge.validation import checked
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot
from citemem.transfer.sources.host_logs import LogSource

_LESSON = re.compile(r"(?mi)^#[ \t].*\{ ?memory-\d+ ?\}\s*$")
_KEYWORDS = re.compile(r"(?mi)^[-* \t]{0,9}keywords?[* \t]{0,9}[:：]")


def is_fact(value: Any, path: Path) -> bool:
    if not isinstance(value, dict) or "content" not in value:
        return False
    return path.name == FACTS or {"id", "tags", "createdAt"} <= value.keys()


def markdown_kind(text: str, path: Path) -> EntryKind | None:
    if notes.has_header(text[:2000]) or (path.parent.name, path.suffix) == (USER_NOTES, ".md"):
        return "note"
    has_lessons_without_ids = path.name.endswith("memory.md") and _KEYWORDS.search(text)
    return "lesson" if has_lessons_without_ids or _LESSON.search(text) else None


def entries(kind: EntryKind, text: str, path: Path, report: Report) -> Iterator[Entry]:
    """A project's note has its folder's name as its project."""
    preamble, chunks = FORMATS[kind].split(text)
    line, used_ids = preamble.count("\n") + 1, set[str]()
    for chunk in chunks:
        where, line = f"{path}:{line}", line + chunk.count("\n")
        flaws: list[str] = []
        try:
            entry: Entry | None = FORMATS[kind].parse(chunk, flaws.append)
        except Unreadable as error:
            report.problem(where, error)
            continue
        report.remarks += [f"{where}: {flaw}" for flaw in flaws]
        if entry is None:
            continue
        id, project = entry.id or (path.stem if kind == "note" else ""), entry.project
        while not id or id in used_ids:
            id = digest(id, entry.heading, size=4)
        used_ids.add(id)
        if kind == "note" and path.parent.name != USER_NOTES and entry.type != "user":
            project = path.absolute().parent.name or None
        yield replace(entry, id=id, project=project)


def snapshots(
    memory: Memory,
    files: Sequence[tuple[Path, list[Entry]]],
    logs: Collection[LogSource],
    report: Report,
) -> list[Snapshot]:
    """The files' entries, checked and in their projects.

    Files that use the same id go to different snapshots, so that the merge renames one.
    """
    batches: list[tuple[Snapshot, set[str]]] = []
    current_project = memory.project or memory.in_directory(os.curdir).project
    projects = {*memory.projects(), current_project or ""}
    for path, found in files:
        if found and found[0].kind == "note":
            job = partial(_note_snapshot, note=found[0], path=path, logs=logs, projects=projects)
            given = memory._store.whole_user().read(job)
            if (project := given.entries[0].project) and project not in projects:
                report.remarks.append(
                    f"No repository named {project} is known, so its notes are in a project of "
                    "just that name."
                )
        else:
            given = Snapshot(
                entries=[replace(e, project=e.project or memory.project) for e in found]
            )
        given = checked(memory._store.whole_user(), given, str(path), report)
        keys = {entry.key for entry in given.entries}
        if not (batch := next((each for each in batches if keys.isdisjoint(each[1])), None)):
            batches.append(batch := (Snapshot(), set()))
        snapshot, used_keys = batch
        snapshot.entries.extend(given.entries)
        used_keys.update(keys)
    return [snapshot for snapshot, _ in batches]


def _note_snapshot(
    reader: Reader, note: Entry, path: Path, logs: Collection[LogSource], projects: Collection[str]
) -> Snapshot:
    cited = [_transcript_citation(reader, citation, path, logs) for citation in note.citations]
    project = note.project and _project_of(note, reader, projects)
    note = replace(note, citations=cited, project=project)
    return Snapshot(entries=[note])


def _project_of(note: Entry, reader: Reader, projects: Collection[str]) -> str | None:
    """The known project that a note's folder is named after. Its citations settle a tie."""
    by_name = {name for name in projects if re.split(r"[/\\]", name)[-1] == note.project}
    last_messages = (reader.last(citation.session) for citation in note.citations)
    by_citation = {message.project for message in last_messages if message and message.project}
    candidates = (by_citation & by_name) or by_citation or by_name
    return candidates.pop() if len(candidates) == 1 else note.project


def _transcript_citation(
    reader: Reader, citation: Citation, path: Path, logs: Collection[LogSource]
) -> Citation:
    """A citation of a host's log as one of our transcript, if that holds the same messages."""
    if citation.digest:  # it is one of ours already
        return citation
    ids = {id for log in logs for id in log.cited_ids(path, citation)}
    stored = [m for m in reader.messages(citation.session) if m.given_id in ids] if ids else []
    if not stored:
        return citation
    cited = citations.cite(reader.messages(citation.session, stored[0].seq, stored[-1].seq))
    return replace(cited, extra=citation.extra)
