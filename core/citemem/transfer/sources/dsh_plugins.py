"""The files of the three older DSH memory plugins, read without opening their folder as a store."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from citemem.entries import citations
from citemem.errors import InvalidInput
from citemem.formats import notes
from citemem.formats.by_kind import FORMATS
from citemem.formats.common import Unreadable
from citemem.memory import Memory
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.kinds import EntryKind
from citemem.model.message import Message
from citemem.protocols.store import Reader
from citemem.stores.files.disk.layout import FACTS, USER_NOTES
from citemem.transfer.merge.validation import checked
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot

HostLog = Callable[[Path, Citation], Sequence[Message] | None]

_LESSON = re.compile(r"(?mi)^#[ \t].*\{ ?memory-\d+ ?\}\s*$")
_KEYWORDS = re.compile(r"(?mi)^[-* \t]{0,9}keywords?[* \t]{0,9}[:：]")


def is_fact(value: Any, path: Path) -> bool:
    if not isinstance(value, dict) or "content" not in value:
        return False
    return path.name == FACTS or {"id", "tags", "createdAt"} <= value.keys()


def markdown_kind(text: str, path: Path) -> EntryKind | None:
    if notes.has_header(text[:2000]) or (path.parent.name, path.suffix) == (USER_NOTES, ".md"):
        return "note"
    named = path.name.endswith("memory.md") and _KEYWORDS.search(text)
    return "lesson" if named or _LESSON.search(text) else None


def entries(kind: EntryKind, text: str, path: Path, report: Report) -> Iterator[Entry]:
    """A project's note has its folder's name as its project."""
    above, chunks = FORMATS[kind].split(text)
    line, ids = above.count("\n") + 1, set[str]()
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
        while not id or id in ids:
            id = digest(id, entry.heading, size=4)
        ids.add(id)
        if kind == "note" and path.parent.name != USER_NOTES and entry.type != "user":
            project = path.absolute().parent.name or None
        yield replace(entry, id=id, project=project)


def snapshots(
    memory: Memory, files: Sequence[tuple[Path, list[Entry]]], cited: HostLog | None, report: Report
) -> list[Snapshot]:
    """The files' entries, checked and in their projects. Files that share an id are kept apart."""
    rounds: list[tuple[Snapshot, set[str]]] = []
    here = memory.project or memory.in_directory(os.curdir).project
    known = {*memory.projects(), here or ""}
    for path, found in files:
        if found and found[0].kind == "note":
            logged = [_logged(path, citation, cited) for citation in found[0].citations]
            job = partial(_placed, note=found[0], logged=logged, known=known)
            given = memory._store.whole_user().read(job)
            if (project := given.entries[0].project) and project not in known:
                report.remarks.append(
                    f"No repository named {project} is known, so its notes are in a project of "
                    "just that name."
                )
        else:
            own = [replace(e, project=e.project or memory.project) for e in found]
            given = Snapshot(entries=own)
        given = checked(given, str(path), report)
        keys = {entry.key for entry in given.entries}
        if not (room := next((each for each in rounds if keys.isdisjoint(each[1])), None)):
            rounds.append(room := (Snapshot(), set()))
        room[0].entries.extend(given.entries)
        room[0].ties.update(given.ties)
        room[1].update(keys)
    return [given for given, _ in rounds]


def _logged(path: Path, citation: Citation, cited: HostLog | None) -> Sequence[Message]:
    """The cited events, if the note lies in a DSH home that still has their log."""
    homes = [home for home in path.absolute().parents[:3] if (home / "sessions").is_dir()]
    with suppress(InvalidInput):
        if cited and homes and not citation.digest:
            return cited(homes[0], citation) or ()
    return ()


def _placed(
    reader: Reader, note: Entry, logged: list[Sequence[Message]], known: Collection[str]
) -> Snapshot:
    cited = list(map(partial(_recited, reader), note.citations, logged))
    project = note.project and _project_of(note, reader, known)
    note = replace(note, citations=cited, project=project)
    return Snapshot(entries=[note], ties={note.key: citations.cited_turns(reader, cited)})


def _project_of(note: Entry, reader: Reader, known: Collection[str]) -> str | None:
    """The known project that a note's folder is named after. Its evidence settles a tie."""
    named = {name for name in known if re.split(r"[/\\]", name)[-1] == note.project}
    said = (reader.last(citation.session) for citation in note.citations)
    found = {message.project for message in said if message and message.project}
    chosen = next((each for each in (found & named, found, named) if each), set())
    return chosen.pop() if len(chosen) == 1 else note.project


def _recited(reader: Reader, citation: Citation, logged: Sequence[Message]) -> Citation:
    """A citation of DSH's log as one of our transcript, if that holds the same messages."""
    ids = {message.given_id for message in logged}
    held = [m for m in reader.messages(citation.session) if m.given_id in ids] if ids else []
    if not held:
        return citation
    cited = citations.cite(reader.messages(citation.session, held[0].seq, held[-1].seq))
    return replace(cited, extra=citation.extra)
