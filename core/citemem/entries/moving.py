"""Moving all that one project has into another, to merge them or to rename it."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from citemem.entries.forgetting import merge_facts
from citemem.entries.revisions import put
from citemem.errors import InvalidInput, NotFound, StoreError
from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping import projects, renames
from citemem.scoping.renames import Rename
from citemem.scoping.resolve import label
from citemem.text.measure import canonical


@dataclass(frozen=True)
class Moved:
    """What went from one project to another."""

    entries: int
    messages: int


def move_project(store: ScopedStore, old: str, new: str, *, merge: bool) -> Moved:
    """Unless `merge`, the new name must be free. A move that is cut short can be run again."""
    old, new = label("project", old), label("project", new)
    if old == new:
        raise InvalidInput(f"Both names are {old!r:.80}, so there is nothing to move.")

    def prepare(reader: Reader, changes: Changes) -> None:
        known = reader.projects()
        if old not in known and all(entry.project != old for entry in reader.history()):
            raise NotFound(f"There is no project {old!r:.80}.")
        if new in known and not merge:
            raise InvalidInput(f"There is already a project {new!r:.80}. Merge the two instead.")
        _prepare(reader, changes, old, new)
        renames.record(changes, old, new)

    store.whole_user().write(prepare)
    return store.whole_user().write(partial(_move, old=old, new=new, with_entries=True))


def follow(store: ScopedStore, pending: list[Rename]) -> None:
    """Applies other clones' renames to what git does not carry, and to entries added meanwhile."""
    for position, rename in enumerate(pending):
        is_reused = any(later.new == rename.old for later in pending[position + 1 :])
        try:
            _follow(store.whole_user(), rename, is_reused)
        except StoreError:  # a store that cannot be written is still read
            return


def _follow(store: ScopedStore, rename: Rename, is_reused: bool) -> None:
    def prepare(reader: Reader, changes: Changes) -> bool:
        if rename not in renames.pending(reader):  # another process was first
            return False
        _prepare(reader, changes, rename.old, rename.new)
        return projects.was_worked_in(reader, rename.old)

    def finish(reader: Reader, changes: Changes) -> None:
        # Any other entries under the old name are those of a project that took it later.
        if was_worked_in and rename in renames.pending(reader):
            _move(reader, changes, rename.old, rename.new, with_entries=not is_reused)
        renames.mark_applied(changes, rename)

    was_worked_in = store.write(prepare)
    store.write(finish)


def _prepare(reader: Reader, changes: Changes, old: str, new: str) -> None:
    """Once a session has moved, nothing tells where its cursor is, so cursors go first."""
    _copy_cursors(reader, changes, old, new)
    projects.redirect(reader, changes, old, new)


def _move(reader: Reader, changes: Changes, old: str, new: str, *, with_entries: bool) -> Moved:
    def moved_pass(record: Json) -> Json:
        return record | {"project": new} if record.get("project") == old else record

    changes.scrub_pass = moved_pass
    changes.rewrite_history = lambda entry: _in(new, entry) if entry.project == old else entry
    for name in (session.id for session in reader.sessions() if session.project == old):
        own = (message for message in reader.messages(name) if message.project == old)
        changes.rewrite_messages += [replace(message.whole, project=new) for message in own]
    current = reader.entries(ENTRY_KINDS)
    leaving = [entry for entry in reversed(current) if entry.project == old and with_entries]
    ended = [entry for entry in reader.history() if entry.project == old]
    _move_links(reader, changes, [*ended, *leaving], old, new)
    _move_entries(reader, changes, leaving, current, new)
    changes.ended_projects += [old] if with_entries else []
    return Moved(len(leaving), len(changes.rewrite_messages))


def _in(project: str, entry: Entry) -> Entry:
    """A note's identity would otherwise change with its project."""
    return replace(
        entry, project=project, uid=entry.identity if entry.kind == "note" else entry.uid
    )


def _move_entries(
    reader: Reader, changes: Changes, leaving: list[Entry], current: list[Entry], new: str
) -> None:
    facts = {canonical(e.text): e for e in current if e.project == new and e.kind == "fact"}
    there = {e.identity: e.id for e in current if e.project == new and e.kind == "note"}
    taken = {entry.id for entry in current}
    for entry in leaving:
        moved = _in(new, entry)
        if entry.identity in there:  # an earlier move was cut short
            moved = replace(moved, id=there[entry.identity])
        elif entry.kind == "note" and entry.id in there.values():
            name = next(name for n in count(2) if (name := f"{entry.id}-{n}") not in taken)
            taken.add(name)
            moved = replace(moved, id=name)
        if entry.kind != "lesson":  # the lessons of all projects are in one place
            changes.remove.append(entry)
        same = facts.get(canonical(entry.text)) if entry.kind == "fact" else None
        if same and same.identity != entry.identity:
            facts[canonical(entry.text)] = merge_facts(reader, changes, moved, same)
        else:
            put(reader, changes, moved)


def _move_links(reader: Reader, changes: Changes, entries: list[Entry], old: str, new: str) -> None:
    """What was forgotten or corrected stays so."""
    notes = {entry.key: entry for entry in entries if entry.kind == "note"}
    for key, link in reader.links().items():
        if link.project == old:
            note = notes.get(link.entry_key)
            entry_key = _in(new, note).key if note else link.entry_key
            changes.links[key] = replace(link, project=new, entry_key=entry_key)
        elif key in notes:  # version 0.1 stored it under the note's key, which now changes
            changes.links |= {key: None, notes[key].identity: link}


def _copy_cursors(reader: Reader, changes: Changes, old: str, new: str) -> None:
    sessions, cursors = reader.sessions(), reader.state("cursors")
    already_there = {session.id for session in sessions if session.project == new}
    for name in (session.id for session in sessions if session.project == old):
        # Distillation goes on from whichever part of the session is further behind.
        parts = [old, new] if name in already_there else [old]
        behind = min((cursors.get(state_key(name, p), {}) for p in parts), key=_distilled)
        if behind != cursors.get(state_key(name, new), {}):
            changes.state["cursors", state_key(name, new)] = behind


def _distilled(cursor: Json) -> int:
    return int(cursor.get("done", 0))
