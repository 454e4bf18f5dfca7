"""Telling the newest of the revisions of one entry that a git merge left in a file.

When two clones change neighbouring lines, a union merge keeps the old and the new form of each.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from citemem.formats import fields
from citemem.formats.common import Complain, Unreadable
from citemem.model.entry import Entry

Parse = Callable[[str, Complain, fields.TypedAt], Entry | None]


class Outdated(str):
    """A chunk that a later revision replaces. It is not read, and the next rewrite drops it."""

    __slots__ = ()


def mark_outdated(chunks: list[str], id_pattern: str, parse: Parse) -> list[str]:
    """Only chunks in which the pattern finds the same text are parsed and compared."""
    find, namesakes = re.compile(id_pattern).search, defaultdict(list)
    for position, chunk in enumerate(chunks):
        if match := find(chunk):
            namesakes[match[1]].append(position)
    marked = list(chunks)
    for positions in (group for group in namesakes.values() if len(group) > 1):
        entries = {at: entry for at in positions if (entry := _untouched(chunks[at], parse))}
        # Version 0.1 wrote no checksums, so its duplicates may be copies that a person edited.
        ours = [at for at in entries if f'"{fields.CHECK}"' in chunks[at]]
        newest = {entries[at].created: at for at in sorted(ours, key=lambda at: _age(entries[at]))}
        for position, entry in entries.items():
            later = newest.get(entry.created, position)
            is_known = position in ours or fields.checksums(entry) in chunks[later]
            if is_known and chunks[later] != chunks[position] and _replaces(entries[later], entry):
                marked[position] = Outdated(chunks[position])
    return marked


def in_place_of(chunk: str, entry: Entry, parse: Parse) -> Entry:
    """The entry to write over a chunk. It tells a merge whether another clone has edited that."""
    if f'"{fields.CHECK}"' in chunk:
        carried = re.search(rf'"{fields.WAS}": ?"([0-9a-f]{{12}})"', chunk)
        was = carried[1] if carried else ""
    else:
        old = _untouched(chunk, parse)
        was = fields.checksums(old) if old else ""
    return replace(entry, extra={**entry.extra, fields.WAS: was}) if was else entry


def _untouched(chunk: str, parse: Parse) -> Entry | None:
    """The entry, unless a person has edited it. Nothing that a person typed is ever dropped."""

    def refuse() -> datetime:
        raise Unreadable

    with suppress(Unreadable):
        return parse(chunk, lambda flaw: None, refuse)
    return None


def _age(entry: Entry) -> tuple[int, datetime]:
    return entry.rev, entry.updated


def _replaces(later: Entry, entry: Entry) -> bool:
    """Two clones that each made a different revision 2 are in conflict, and both stay."""
    same_words = (later.heading, later.text) == (entry.heading, entry.text)
    return later.rev > entry.rev or (
        same_words and later.id == entry.id and _age(later) >= _age(entry)
    )
