"""Taking an entry out of every read, and bringing it back."""

from dataclasses import replace

from citemem.entries import citations
from citemem.entries.revisions import end, find, put
from citemem.errors import InvalidInput, NotFound
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.transcripts.turns import current_turn


def forget(store: ScopedStore, id: str, session: str | None = None) -> Entry:
    """`session` is where the user asked for it. That turn names the thing, so it is hidden too."""

    def job(reader: Reader, changes: Changes) -> Entry:
        entry = find(store, reader, id)
        asked = [(m.session, m.turn) for m in current_turn(reader, session)[:1]]
        tied = reader.ties(entry.key).get(entry.key, [])
        turns = [*tied, *citations.cited_turns(reader, entry.citations), *asked]
        changes.ties[entry.key] = list(dict.fromkeys(turns))
        end(changes, entry, "forgotten")
        return entry

    return store.write(job)


def restore(store: ScopedStore, id: str) -> Entry:
    def job(reader: Reader, changes: Changes) -> Entry:
        last = revisions(reader, id)[-1]
        if not (choices := forgotten(reader, id)):
            why = f"was merged into {last.merged_into}" if last.merged_into else "is not forgotten"
            raise InvalidInput(f"{id} {why}, so there is nothing to restore.")
        entry = min(choices, key=lambda entry: entry.project != store.scope.project)
        return put(reader, changes, replace(entry, ended=None))

    return store.write(job)


def revisions(reader: Reader, id: str) -> list[Entry]:
    """Every revision that this scope may see, oldest first, and last the current one if any."""
    found = [r for r in reader.history(validation.name("id", id)) if reader.scope.sees(r.project)]
    if current := reader.entry(id):
        found.append(current)
    if not found:
        raise NotFound(f"No entry has, or had, the id {id!r:.80}.")
    return found


def forgotten(reader: Reader, id: str | None = None) -> list[Entry]:
    """What `restore` can bring back, most recently forgotten first."""
    last: dict[str, Entry] = {}
    for entry in reversed(reader.history(id)):
        if reader.scope.sees(entry.project):
            last.setdefault(entry.key, entry)
    return [
        entry
        for entry in last.values()
        if entry.ended in ("forgotten", "evicted")
        and not ((current := reader.entry(entry.id)) and current.key == entry.key)
    ]
