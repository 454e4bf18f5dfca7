"""Adding a snapshot to a store, which may already hold some of it, or other things."""

from functools import partial

from citemem.entries import removal, tombstones
from citemem.hiding import screening
from citemem.model.json_object import Json
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.transfer.merge.entries import Entries
from citemem.transfer.merge.sessions import Sessions
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot, for_space


def merge(store: ScopedStore, given: Snapshot) -> Report:
    """`given` must be checked, and `store` must see every project."""

    whole, given = given, for_space(given) if store.space_name else given

    def job(reader: Reader, changes: Changes) -> tuple[Report, set[str]]:
        report = Report()
        (sessions := Sessions(reader, changes, given, report)).merge()
        (entries := Entries(reader, changes, given, sessions, report)).merge()
        screening.screen(reader, changes, changes.messages, screening.by_its_date)
        if watching := entries.links.newly_watching():
            screening.screen_with(watching, changes, reader.every_message(), screening.by_its_date)
        held = set(map(_identity, reader.passes()))
        for record in given.passes:
            if _identity(moved := _moved(record, sessions, entries.ids)) not in held:
                if not report.gone:
                    changes.passes.append(moved)
                elif not sessions.refused.get(str(record.get("session"))):
                    # A model's words in any pass may repeat what was erased here.
                    ids = {change.get("id") for change in moved.get("changes", ())}
                    changes.passes.append(removal.scrubbed(moved, ids))
        return report, entries.added

    report, added = store.write(job)
    if given is not whole:
        why = "messages, old revisions and entries that a space does not take"
        report.left_out[why] += len(whole.entries) - len(given.entries)
        report.left_out[why] += sum(map(len, whole.sessions.values()))
    # Only now, so that an import that was cut short can be run again.
    theirs = given.state.get(("tombstones", tombstones.KEY), {})
    store.write(partial(tombstones.add, origins=[added, theirs.get("origins", ())]))
    return report


def _identity(record: Json) -> str:
    return repr([record.get(key) for key in ("at", "session", "project", "start", "end")])


def _moved(record: Json, sessions: Sessions, ids: dict[str, str]) -> Json:
    moved, session, end = dict(record), record.get("session"), record.get("end")
    if isinstance(session, str) and isinstance(end, int):
        moved["session"] = sessions.name_of(session, end)
    if "changes" in record:
        moved["changes"] = [
            {**change, "id": ids[change["id"]]} if str(change.get("id")) in ids else change
            for change in record["changes"]
        ]
    return moved
