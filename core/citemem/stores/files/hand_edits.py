"""Following what a person, an editor or git did to the files.

The index still has the text that left a file. This is the one moment at which it can be used.
"""

import os

from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.kinds import ENTRY_KINDS
from citemem.protocols.store import Changes, Reader
from citemem.stores.files import removals
from citemem.stores.files.disk import layout
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.sqlite.sync import IndexUpdate


def follow(reader: Reader, update: IndexUpdate, paths: Layout) -> Changes:
    """The reader sees every project, and the files as they now are."""
    changes = Changes()
    for session, seq in update.lost_numbers.items():
        key = state_key(session)
        if seq > reader.state("counters", key).get(key, {}).get("last", 0):
            changes.state["counters", key] = {"last": seq}
    for session, numbers in update.returned.items():
        if _was_put_back(paths, session):
            changes.erase_messages[session] = numbers
    if update.new_replies:
        from citemem.hiding import screening

        screening.screen(reader, changes, update.new_replies, screening.by_its_date)
    if update.departed or update.arrived:
        current = {entry.identity: entry for entry in reader.entries(ENTRY_KINDS)}
        arrived = [entry for identity, entry in current.items() if identity in update.arrived]
        history = reader.history()
        changes.remove += _brought_back(reader, arrived, history)
        # A write of ours that was cut short looks like an edit, but its history tells.
        endings = {(entry.imprint, entry.rev): entry.ended for entry in history}
        for old in map(Entry.from_json, update.departed):
            new = current.get(old.identity)
            if new is None or new.imprint != old.imprint:
                ending = endings.get((old.imprint, old.rev))
                if ending not in (("revised",) if new else ("evicted", "merged", "outdated")):
                    _follow_entry(reader, changes, old, new, arrived)
    for entry in removals.removed_elsewhere(reader, paths):
        if entry not in changes.remove:
            changes.remove.append(entry)
            _follow_entry(reader, changes, entry, None, [])
    return changes


def _was_put_back(paths: Layout, session: str) -> bool:
    """If not, an erasure was cut short, and needs the messages to find their copies again."""
    tombstones = os.path.join(paths.table_path("erased"), state_key(session) + ".json")
    transcript = paths.path(layout.session_source(session).path)
    return os.path.getctime(transcript) > os.path.getctime(tombstones)


def _brought_back(reader: Reader, arrived: list[Entry], history: list[Entry]) -> list[Entry]:
    """Erased and forgotten entries that a merge, or an older copy of a file, has put back."""
    tombstones = reader.state("tombstones").values() if arrived else ()
    erased = {imprint for record in tombstones for imprint in record.get("erased", ())}
    forgotten = {entry.imprint for entry in history if entry.ended == "forgotten"}
    links = reader.links([entry.identity for entry in arrived if entry.imprint in forgotten])
    asked = {key for key, link in links.items() if link.asked}
    return [entry for entry in arrived if entry.imprint in erased or entry.identity in asked]


def _follow_entry(
    reader: Reader, changes: Changes, old: Entry, new: Entry | None, arrived: list[Entry]
) -> None:
    """An edited entry counts as corrected, and a deleted one as forgotten."""
    from citemem.hiding import correcting, linking, screening
    from citemem.hiding.topic import Topic
    from citemem.hiding.words import claim_of

    if new is None:  # one that is typed with no id gets another with each edit
        topic = Topic(claims={old.heading: claim_of(old.heading)})
        new = next((e for e in arrived if e.kind == old.kind and topic.is_restated_by(e)), None)
        if new:
            linking.untie(changes, old)
    if new:
        correcting.supersede_entry(reader, changes, old, new, new.citations[len(old.citations) :])
        screening.admit(reader, changes, new)
    elif all(twin == old for twin in reader.restated(old.text)):
        linking.hide(reader, changes, [old])
