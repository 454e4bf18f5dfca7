"""Telling other git clones which facts and lessons have been removed.

If one clone deletes a line and another changes the next one, a union merge keeps the deleted line.
So a store in git lists what it removes. An entry's last line counts, and `rev` 0 is its return.
"""

from collections import defaultdict
from collections.abc import Iterable

from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.protocols.store import Changes, Reader
from citemem.stores.files.disk import json_files, layout
from citemem.stores.files.disk.layout import Layout

_KINDS = ("fact", "lesson")
"""A note has a file of its own, whose removal git carries."""


def removed_elsewhere(reader: Reader, paths: Layout) -> list[Entry]:
    """The current entries that are listed, and have not been changed since."""
    listed = _listed(paths)
    return [entry for entry in reader.entries(_KINDS) if _is_in(listed, entry)] if listed else []


def lines_for(reader: Reader, paths: Layout, changes: Changes) -> tuple[list[Json], list[Json]]:
    """What to append before a write, for the entries that return, and what to append after it."""
    listed = _listed(paths)
    returns = [_line([entry], rev=0) for entry in changes.put if _is_in(listed, entry)]
    moved = {entry.identity for entry in changes.put}
    going = [
        entry
        for entry in (reader.entries(_KINDS) if changes.erase_user else changes.remove)
        if entry.kind in _KINDS and entry.identity not in moved and not _is_in(listed, entry)
    ]
    if not going or not paths.is_in_git(layout.FACTS):
        return returns, []
    earlier = defaultdict(list)  # which the other clone may still have
    for revision in reader.history():
        earlier[revision.identity].append(revision)
    return returns, [_line([*earlier[entry.identity], entry], entry.rev) for entry in going]


def append(paths: Layout, lines: list[Json]) -> None:
    json_files.append_lines(paths.path(layout.REMOVALS), lines)


def _line(revisions: Iterable[Entry], rev: int) -> Json:
    return {"imprints": sorted({revision.imprint for revision in revisions}), "rev": rev}


def _listed(paths: Layout) -> dict[str, int]:
    """By imprint, the last revision that is removed."""
    listed: dict[str, int] = {}
    for line in json_files.read_lines(paths.path(layout.REMOVALS)):
        imprints, rev = line.get("imprints"), line.get("rev")
        if isinstance(imprints, list) and isinstance(rev, int):
            listed |= dict.fromkeys(map(str, imprints), rev)
    return listed


def _is_in(listed: dict[str, int], entry: Entry) -> bool:
    return bool(listed) and entry.rev <= listed.get(entry.imprint, 0)
