"""Reading the chunks of one entry file in order, and giving each entry what only its file can.

That is its project, a date if it was typed or edited, and an id that no earlier chunk has.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from citemem import clock
from citemem.formats import fields, lessons, notes
from citemem.formats.by_kind import FORMATS
from citemem.formats.common import Complain, Unreadable
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.kinds import NOTE_TYPES
from citemem.stores.files.disk import layout
from citemem.stores.files.disk.layout import Layout, Source
from citemem.stores.files.disk.typed_dates import TypedDates

_NOT_OURS = (
    "it has no '<!-- dsh-memory: {…} -->' header, and citemem has not written to this folder;"
    " add the header, or move it to _user"
)


class Read(NamedTuple):
    entry: Entry
    claimed: str
    """The id that the chunk gives, if any; or that of the earlier entry whose `uid` it gives."""


class EntryFile:
    def __init__(
        self, paths: Layout, source: Source, before: Callable[[str], Entry | None]
    ) -> None:
        """`before` gives the entry that had an id when the file was last indexed."""
        self._source, self._before = source, before
        self.dates = TypedDates(paths, source.path)
        folder, _, self._name = source.path.rpartition("/")
        self._may_be_typed = folder == layout.USER_NOTES or folder in paths.projects.owners
        # Each of the older plugin's blocks numbers its lessons from 1, so their ids get a prefix.
        block = source.path.removesuffix("_memory.md")
        is_main = source.path == paths.lessons_file or block in (source.path, "global")
        self.id_prefix = "" if is_main else block + ":"
        self._read: dict[str, Entry] = {}
        self._ids: set[str] = set()
        self._ids_by_uid: dict[str, str] = {}

    def reserve(self, id: str, uid: str | None) -> bool:
        """Takes both for the next chunk, unless an earlier one has either."""
        if id in self._ids or uid in self._ids_by_uid:
            return False
        self._ids.add(id)
        if uid:
            self._ids_by_uid[uid] = id
        return True

    def read(self, chunk: str, chunk_digest: str, complain: Complain) -> Read | None:
        kind = self._source.holds
        if kind == "note" and not self._may_be_typed and not notes.has_header(chunk):
            raise Unreadable(_NOT_OURS)

        def typed_at() -> datetime:  # a note has a file of its own, whose date serves
            return (self.dates.of if kind == "note" else self.dates.keep)(chunk_digest)

        if (entry := FORMATS[kind].parse(chunk, complain, typed_at)) is None:
            return None
        has_checksum = f'"{fields.CHECK}"' in chunk
        entry, claimed = self._with_own_id(self._placed(entry), complain, by_citemem=has_checksum)
        if not has_checksum and (chunk_digest in self.dates or self._was_reworded(entry)):
            entry = fields.edited(entry, self.dates.keep(chunk_digest))
        if entry.created == clock.EPOCH != entry.updated:
            # Its identity must not depend on the file's date, which a copy does not keep.
            entry = replace(entry, uid=entry.identity, created=entry.updated.replace(microsecond=0))
        return Read(entry, claimed)

    def _placed(self, entry: Entry) -> Entry:
        project = self._source.project
        update: dict[str, Any] = {"project": project or entry.project}
        if entry.kind == "note":
            update["id"] = " ".join(entry.id.split()) or os.path.splitext(self._name)[0]
            if entry.type not in NOTE_TYPES:
                update["type"] = entry.type or ("project" if project else "user")
        elif entry.id.startswith("memory-"):
            update["id"] = self.id_prefix + entry.id
        return replace(entry, **update)

    def _with_own_id(self, entry: Entry, complain: Complain, *, by_citemem: bool) -> Read:
        claimed = id = entry.id
        if id and self.reserve(id, entry.uid):
            self._read[id] = entry
            return Read(entry, claimed)
        original, identity = self._ids_by_uid.get(entry.uid), entry.identity
        namesake = self._read.get(id) or self._before(id)
        # Two clones can give one number or name to different entries, and that is nobody's mistake.
        distinct = not original and namesake is not None and namesake.identity != identity
        while not id or id in self._ids:
            if entry.kind == "lesson" and "memory-" in id:
                id = lessons.spare_id(id, identity)
            elif entry.kind == "note":
                id = f"{id}-{digest(identity, size=2)}"
            else:
                id = digest(id, self._source.path, entry.heading, size=4)
        if claimed not in ("", id) and not (distinct and by_citemem):
            complain(f"the id {claimed} is used twice, so this one is read as {id}")
        uid = identity if distinct else "" if original or claimed else entry.uid
        self.reserve(id, uid)
        return Read(replace(entry, id=id, uid=uid), original or claimed)

    def _was_reworded(self, entry: Entry) -> bool:
        """For an entry with no checksum. A program that rewords one also gives it a later date."""
        before = self._before(entry.id)
        return (
            before is not None
            and (before.created, before.rev) == (entry.created, entry.rev)
            and before.updated >= entry.updated
            and fields.checksums(before) != fields.checksums(entry)
        )
