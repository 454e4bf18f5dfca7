"""Making and revising entries: ids, duplicates, revisions and eviction."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from citemem import clock, limits
from citemem.entries import citations, superseded
from citemem.errors import Conflict, InvalidInput, NotFound
from citemem.index.terms import content_terms
from citemem.model import validation
from citemem.model.citation import Citation
from citemem.model.entry import Ending, Entry
from citemem.model.fields import checked_fields
from citemem.model.ids import entry_key
from citemem.model.kinds import EntryKind
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.text.secrets import redact
from citemem.transcripts.turns import current_turn


class Basis(NamedTuple):
    """What a new or revised entry rests on."""

    messages: Sequence[Message] = ()
    quote: tuple[int, int] | None = None
    confirmed: bool = True
    asked_in: Sequence[Message] = ()
    """The turn in which it was saved, if the quote is from an earlier one."""

    @property
    def citations(self) -> list[Citation]:
        both = [(self.messages, self.quote), (self.asked_in, None)]
        return [citations.cite(messages, quote) for messages, quote in both if messages]

    @property
    def fields(self) -> dict[str, Any]:
        said_at = self.messages[0].at if self.messages else None
        return {"citations": self.citations, "said": said_at, "confirmed": self.confirmed}


def turn_basis(reader: Reader, session: str | None) -> Basis:
    name = None if session is None else label("session", session)
    return Basis(current_turn(reader, name))


def find(store: ScopedStore, reader: Reader, id: str) -> Entry:
    entry = reader.entry(validation.name("id", id))
    if entry is None or entry.kind not in store.settings.kinds:
        raise NotFound(f"There is no entry with the id {id!r:.80}.")
    return entry


def project_for(store: ScopedStore, kind: EntryKind, scope: object) -> str | None:
    """The project of a new entry: none, unless its scope is "project"."""
    if kind not in store.settings.kinds:
        raise InvalidInput(f"{kind.title()}s are switched off by the kinds setting.")
    if validation.choice("scope", scope, ("user", "project")) == "user":
        return None
    if store.scope.project is None:
        raise InvalidInput('There is no current project, so scope cannot be "project".')
    return store.scope.project


def put(reader: Reader, changes: Changes, entry: Entry) -> Entry:
    """Stores an entry, tied to the turns it cites, which leave search if it is ever deleted."""
    changes.put.append(entry)
    turns, tied = citations.cited_turns(reader, entry.citations), reader.ties(entry.key)
    # A tie also records that a note's name was used.
    if turns != tied.get(entry.key, None if entry.kind == "note" else []):
        changes.ties[entry.key] = turns
    return entry


def create(reader: Reader, changes: Changes, basis: Basis, **fields: Any) -> Entry:
    now = clock.now()
    entry = Entry(created=now, updated=now, **fields, **basis.fields)
    return put(reader, changes, entry)


def revise(reader: Reader, changes: Changes, old: Entry, basis: Basis, **fields: Any) -> Entry:
    """The next revision, with the basis added to its citations. The old one goes to the history."""
    if old.confirmed and not basis.confirmed:
        raise InvalidInput(f"{old.id} is confirmed, so only the user's own words can change it.")
    cited = citations.merged(old.citations, fields.pop("citations", ()), basis.citations)
    if "text" not in fields and not basis.messages:  # the claim and its evidence are as they were
        basis = basis._replace(confirmed=old.confirmed)
        fields = {"said": old.said, **fields}
    new = replace(old, **{**basis.fields, **fields, "citations": cited})
    if new != old:
        end(changes, old, "revised")
        superseded.note(reader, changes, old, new, basis.citations)
    rev = old.rev + 1 if new != old else old.rev
    return put(reader, changes, replace(new, rev=rev, updated=clock.now()))


def end(changes: Changes, entry: Entry, why: Ending, into: str | None = None) -> None:
    changes.history.append(replace(entry, ended=why, merged_into=into))
    if why != "revised":
        changes.remove.append(entry)
    if why in ("evicted", "merged"):  # nobody asked to forget what was said
        changes.ties[entry.key] = []


def save(
    store: ScopedStore,
    reader: Reader,
    changes: Changes,
    fields: dict[str, Any],
    basis: Basis,
    scope: object,
) -> Entry:
    """A new fact, or the next revision of the one that it restates."""
    project = project_for(store, "fact", scope)
    for old in reader.restated(fields["text"]):
        if old.project == project:
            if old.confirmed and not basis.confirmed:
                return old
            # Confirming the words does not confirm the tags that came with them.
            kept = old.tags if old.confirmed == basis.confirmed else []
            tags = validation.distinct([*kept, *fields["tags"]])
            return revise(reader, changes, old, basis, text=fields["text"], tags=tags)
    while True:
        id = os.urandom(4).hex()
        if not reader.entry(id) and not reader.ties(entry_key("fact", id)):
            break
    _make_room(store, reader, changes, project)
    return create(reader, changes, basis, kind="fact", id=id, project=project, **fields)


def record(
    store: ScopedStore,
    reader: Reader,
    changes: Changes,
    lessons: Sequence[Mapping[str, Any]],
    basis: Basis,
) -> list[Entry]:
    """Each lesson has checked fields, a `scope`, and an `id` if it corrects one."""
    if not 0 < len(lessons) <= limits.LESSONS_PER_BATCH:
        raise InvalidInput(f"Give from 1 to {limits.LESSONS_PER_BATCH:,} lessons at a time.")
    done: dict[str, Entry] = {}
    for lesson in lessons:
        fields = dict(lesson)
        id, project = fields.pop("id", None), project_for(store, "lesson", fields.pop("scope"))
        if id is None:
            id = next_lesson_id(reader, changes)
            fields |= {"kind": "lesson", "id": id, "project": project}
            done[id] = create(reader, changes, basis, **{"outcome": "unknown", **fields})
        elif (old := find(store, reader, id)).kind != "lesson" or id in done:
            raise InvalidInput(f"{id} is {'given twice' if id in done else 'not a lesson'}.")
        elif old.confirmed and not basis.confirmed:
            raise InvalidInput(
                f"{id} is confirmed, and this session holds tool output, so it cannot be replaced "
                "here. Record the correction as a new lesson, without an id."
            )
        else:
            same_standing = basis._replace(confirmed=old.confirmed)
            done[id] = revise(reader, changes, old, same_standing, **fields)
    return list(done.values())


def keywords_of(title: str) -> list[str]:
    """For a lesson that was given none."""
    words = re.findall(r"[\w.+#-]*[\w+#]", redact(title[: limits.HEADING_CHARS]))
    return [word[: limits.LABEL_CHARS] for word in words if content_terms(word)][:8] or ["lesson"]


def next_lesson_id(reader: Reader, changes: Changes) -> str:
    key = "lessons"
    counter = changes.state.get(("counters", key)) or reader.state("counters", key).get(key, {})
    number = counter.get("last", 0) + 1
    changes.state["counters", key] = {"last": number}
    return f"memory-{number}"


def update(
    store: ScopedStore, id: str, fields: Mapping[str, Any], session: str | None, version: str | None
) -> Entry:
    if not fields:
        raise InvalidInput("Name a field to change, such as text=.")

    def job(reader: Reader, changes: Changes) -> Entry:
        old = _unchanged(store, reader, id, version)
        checked = checked_fields(old.kind, **fields)
        return revise(reader, changes, old, turn_basis(reader, session), **checked)

    return store.write(job)


def confirm(store: ScopedStore, id: str, version: str | None) -> Entry:
    def job(reader: Reader, changes: Changes) -> Entry:
        old = _unchanged(store, reader, id, version)
        if old.confirmed:
            return old
        end(changes, old, "revised")
        new = replace(old, confirmed=True, learned=False, said=old.as_of)
        return put(reader, changes, replace(new, rev=old.rev + 1, updated=clock.now()))

    return store.write(job)


def _unchanged(store: ScopedStore, reader: Reader, id: str, version: str | None) -> Entry:
    entry = find(store, reader, id)
    if version not in (None, entry.version):
        raise Conflict(f"{id} changed after you read it, so your edit was not applied.")
    return entry


def _make_room(store: ScopedStore, reader: Reader, changes: Changes, project: str | None) -> None:
    limit = store.settings.max_entries
    if limit is not None and reader.count(["fact"]) >= limit:
        facts = [fact for fact in reader.entries(["fact"]) if fact.project == project]
        facts.sort(key=lambda fact: (not fact.confirmed, not fact.pinned))
        for fact in facts[limit - 1 :]:
            end(changes, fact, "evicted")
