"""Working out each entry file's new text. Chunks that a job did not touch stay as they are."""

from dataclasses import dataclass, field
from functools import partial
from sqlite3 import Connection
from typing import NamedTuple, Protocol

from citemem.formats.by_kind import FORMATS
from citemem.formats.revisions import Outdated, in_place_of
from citemem.model.entry import Entry
from citemem.protocols.store import Changes
from citemem.stores.files.disk import atomic, layout, safe_names
from citemem.stores.files.disk.layout import Layout, Source, StaleFile
from citemem.stores.files.sqlite.sync_entries import chunk_digest


class Edit(NamedTuple):
    source: Source
    text: str | None
    """The whole new text, or None to append `added`."""
    added: str
    swapped: dict[str, str] | None
    """Each changed chunk's new text, unless the index must take the whole file again."""
    only_removes: bool


class ReadChecked(Protocol):
    """Raises if the file changed since the job saw it. With `read`, returns its text."""

    def __call__(self, source: Source, *, read: bool) -> str: ...


@dataclass
class _FileChanges:
    replaced: dict[str, Entry | None] = field(default_factory=dict)
    """By the digest of the chunk."""
    ids: set[str] = field(default_factory=set)
    """Of the entries that are replaced or removed."""
    added: list[Entry] = field(default_factory=list)
    flawless: bool = True
    """In a file with problems, a change can move their lines or alter what an id means."""


def plan(db: Connection, paths: Layout, changes: Changes, read_checked: ReadChecked) -> list[Edit]:
    files: dict[Source, _FileChanges] = {}
    new_paths: set[str] = set()
    final = {(entry.key, entry.project): (entry, True) for entry in changes.put}
    final |= {(e.key, e.project): (e, False) for e in changes.remove}
    for entry, stays in final.values():
        project = None if entry.kind == "lesson" else entry.project
        row = db.execute(
            "SELECT path, chunk FROM entries WHERE entry_key = ?"
            " AND (project IS ? OR kind = 'lesson') ORDER BY path",
            (entry.key, entry.project),
        ).fetchone()
        if row:
            wanted = files.setdefault(Source(row[0], entry.kind, project), _FileChanges())
            wanted.replaced[row[1]] = entry if stays else None
            sql = "SELECT coalesce(problems, '[]') = '[]' FROM files WHERE path = ?"
            wanted.flawless = db.execute(sql, [row[0]]).fetchone()[0]
            wanted.ids.add(entry.id)
        elif stays:
            source = Source(_new_path(paths, entry, new_paths), entry.kind, project)
            files.setdefault(source, _FileChanges()).added.append(entry)
    for source, wanted in files.items():
        wanted.replaced = _to_pin(db, source, wanted.ids) | wanted.replaced
    return [
        _edit(source, wanted, read_checked, source.holds != "fact" and paths.is_in_git(source.path))
        for source, wanted in files.items()
    ]


def _to_pin(db: Connection, source: Source, changing: set[str]) -> dict[str, Entry | None]:
    """Entries that are read under another id than their chunk gives, which is now written down.

    Otherwise one would take the place of the entry whose id it claims, when that changes or goes.
    Lessons are always mended, since the older parser refuses a file with an id that is used twice.
    """
    sql = "SELECT chunk, claimed, json FROM entries WHERE path = ? AND claimed != id"
    return {
        chunk: Entry.from_json(json)
        for chunk, claimed, json in db.execute(sql, [source.path])
        if claimed in changing or (claimed and source.holds == "lesson")
    }


def _new_path(paths: Layout, entry: Entry, new_paths: set[str]) -> str:
    if entry.kind == "lesson":
        block = entry.id.rpartition(":")[0]
        return f"{block}_memory.md" if safe_names.is_safe(block) else paths.lessons_file
    if entry.kind == "fact" and entry.project is None:
        return layout.FACTS
    folder = layout.USER_NOTES if entry.project is None else paths.folder_for(entry.project)
    if entry.kind == "fact":
        return f"{folder}/{layout.FACTS}"
    name = safe_names.key(entry.id)
    while (path := f"{folder}/{name}.md") in new_paths or atomic.stamp(paths.path(path)):
        name = safe_names.hashed(name)
    new_paths.add(path)
    return path


def _edit(source: Source, wanted: _FileChanges, read_checked: ReadChecked, in_git: bool) -> Edit:
    file_format = FORMATS[source.holds]
    render = partial(file_format.render, in_git=in_git)
    gap = "\n" if source.holds == "lesson" else ""
    added = gap.join(map(render, wanted.added))
    # Half a lesson would read as a whole one, so only facts are appended in place.
    if source.holds == "fact" and not wanted.replaced:
        read_checked(source, read=False)
        return Edit(source, None, added, {}, False)
    text = read_checked(source, read=True)
    only_removes = not wanted.added and None in wanted.replaced.values()
    swapped: dict[str, str] = {}
    if wanted.replaced:
        above, chunks = file_format.split(text)
        chunks = [chunk for chunk in chunks if not isinstance(chunk, Outdated)]
        for position, chunk in enumerate(chunks):
            if (name := chunk_digest(chunk)) in wanted.replaced:
                entry = None if name in swapped else wanted.replaced[name]
                new = render(in_place_of(chunk, entry, file_format.parse)) if entry else ""
                swapped.setdefault(name, new)
                ending = chunk[len(chunk.rstrip()) :] or "\n"
                chunks[position] = new and new.rstrip() + ending
        # How a lesson is read can depend on the others, which may have changed since.
        if len(swapped) < len(wanted.replaced):
            raise StaleFile(source)
        text = "" if source.holds == "note" and not any(chunks) else above + "".join(chunks)
    if added and text:
        ending = text[-4:].replace("\r\n", "\n")
        text += "\n" * max(len(gap) + 1 - (len(ending) - len(ending.rstrip("\n"))), 0)
    return Edit(source, text + added, added, swapped if wanted.flawless else None, only_removes)
