"""Making and revising entries: ids, duplicates, revisions and eviction."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from citemem import clock, limits
from citemem.entries import citations
from citemem.errors import Conflict, InvalidInput, NotFound
from citemem.hiding import correcting, linking, screening
from citemem.index.claims import content_words, is_negated, shared_words
from citemem.index.terms import content_terms
from citemem.model import validation
from citemem.model.citation import Citation
from citemem.model.entry import HEADINGS, Ending, Entry, Standing
from citemem.model.fields import checked_fields
from citemem.model.ids import entry_key
from citemem.model.kinds import EntryKind
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.text.measure import canonical
from citemem.text.secrets import redact
from citemem.transcripts.turns import current_turn

_CLOCK_DRIFT = timedelta(days=1)
_MOST_WORDINGS = 20


class Basis(NamedTuple):
    """What a new or revised entry rests on."""

    citations: Sequence[Citation] = ()
    said: datetime | None = None
    standing: Standing = "confirmed"
    wording: str = ""

    @classmethod
    def of_turn(cls, turn: Sequence[Message], standing: Standing = "confirmed") -> Basis:
        return cls([citations.cite(turn)], turn[0].at, standing) if turn else cls(standing=standing)

    @property
    def confirmed(self) -> bool:
        return self.standing in ("confirmed", "verbatim")

    @property
    def fields(self) -> dict[str, Any]:
        return {
            "citations": list(self.citations),
            "said": self.said,
            "confirmed": self.confirmed,
            "verbatim": self.standing == "verbatim",
            "learned": self.standing == "learned",
            "wording": self.wording,
        }


def turn_basis(reader: Reader, session: str | None) -> Basis:
    """For what a program or a person writes: it is their word, and cites the current turn."""
    name = None if session is None else label("session", session)
    return Basis.of_turn(current_turn(reader, name))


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
    """Stores an entry, linked to its evidence, which leaves search if the entry is ever deleted."""
    if entry.kind != "fact" and (entry.citations or entry.rev > 1):
        entry = replace(entry, uid=entry.identity)
    changes.put.append(entry)
    linking.tie(reader, changes, entry)
    screening.admit(reader, changes, entry)
    return entry


def create(reader: Reader, changes: Changes, basis: Basis, **fields: Any) -> Entry:
    now = clock.now()
    entry = Entry(created=now, updated=now, **fields, **basis.fields)
    return put(reader, changes, entry)


def revise(reader: Reader, changes: Changes, old: Entry, basis: Basis, **fields: Any) -> Entry:
    """The next revision, with the basis added to its citations. The old one goes to the history."""
    cited = citations.merged(old.citations, fields.pop("citations", ()), basis.citations)
    new = replace(old, **{**basis.fields, **fields, "citations": cited})
    if new != old:
        end(changes, old, "revised")
        if old.heading not in new.wording:  # else the claim is the same, in the user's own words
            correcting.supersede_entry(reader, changes, old, new, basis.citations)
    rev = old.rev + 1 if new != old else old.rev
    return put(reader, changes, replace(new, rev=rev, updated=clock.now()))


def restate(reader: Reader, changes: Changes, old: Entry, basis: Basis, **fields: Any) -> Entry:
    """The same claim, said again. The history is spared a revision that holds nothing new."""
    cited = citations.merged(old.citations, basis.citations)
    is_new = not basis.citations or cited != old.citations
    new = replace(old, **fields, citations=cited)
    if is_new:
        new = replace(new, restated=old.restated + 1)
        if basis.said is None or not is_newer(old, basis.said):
            new = replace(new, said=basis.said)
        elif old.said is None:
            new = replace(new, said=old.as_of)
    rev = old.rev + 1 if new != old else old.rev
    return put(reader, changes, replace(new, rev=rev, updated=clock.now()))


def is_newer(entry: Entry, than: datetime) -> bool:
    """An entry that is dated in the future came from a wrong clock, and is newer than nothing."""
    return than < entry.as_of <= clock.now() + _CLOCK_DRIFT


def joined_wording(*wordings: str) -> str:
    """What a model has said of one entry. The earliest goes when there is too much."""
    parts = list(dict.fromkeys(part for each in wordings for part in each.split("\n\n") if part))
    return "\n\n".join(parts[-_MOST_WORDINGS:])


def end(changes: Changes, entry: Entry, why: Ending, into: str | None = None) -> None:
    changes.history.append(replace(entry, ended=why, merged_into=into))
    if why != "revised":
        changes.remove.append(entry)
    if why in ("evicted", "merged"):  # nobody asked to forget what was said
        linking.untie(changes, entry)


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
    if old := _same_fact(reader, project, fields["text"], basis):
        if not old.confirmed:  # confirming the words does not confirm the tags that came with them
            return revise(reader, changes, old, basis, **fields)
        if not basis.confirmed:
            return old
        changed: dict[str, Any] = {"tags": validation.distinct([*old.tags, *fields["tags"]])}
        if canonical(old.text) == canonical(fields["text"]):
            changed["text"] = fields["text"]
        if old.verbatim:  # one sentence of the user's may hold several facts
            changed["wording"] = joined_wording(old.wording, basis.wording)
        return restate(reader, changes, old, basis, **changed)
    while True:
        id = os.urandom(4).hex()
        if not reader.entry(id) and not reader.links([entry_key("fact", id)]):
            break
    _make_room(store, reader, changes, project, basis)
    return create(reader, changes, basis, kind="fact", id=id, project=project, **fields)


def _same_fact(reader: Reader, project: str | None, text: str, basis: Basis) -> Entry | None:
    """The fact that has this text, or else one that a model put in the same words."""
    found = reader.restated(text)
    if basis.standing == "verbatim":
        meant = canonical(basis.wording.partition("\n")[0])
        found += [
            fact
            for fact in reader.entries(["fact"], containing=meant, limit=20)
            if meant in (canonical(fact.text), canonical(fact.wording.partition("\n")[0]))
            if not fact.confirmed or _agree(fact.text, text)
        ]
    return next((fact for fact in found if fact.project == project), None)


def _agree(text: str, other: str) -> bool:
    shared, words = shared_words(text, other), content_words(text)
    return 2 * len(shared) > len(words) and is_negated(text) == is_negated(other)


def record(
    store: ScopedStore,
    reader: Reader,
    changes: Changes,
    fields: Mapping[str, Any],
    basis: Basis,
    scope: object,
) -> Entry:
    """A new lesson."""
    project, id = project_for(store, "lesson", scope), next_lesson_id(reader, changes)
    fields = {"outcome": "unknown", **fields}
    return create(reader, changes, basis, kind="lesson", id=id, project=project, **fields)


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
        checked, basis = checked_fields(old.kind, **fields), turn_basis(reader, session)
        heading = checked.get(HEADINGS[old.kind], old.heading)
        if heading == old.heading:  # only rewriting the line that the profile shows confirms it
            basis = basis._replace(standing=old.standing, wording=old.wording)
            if checked.get("text", old.text) == old.text:
                basis = basis._replace(
                    said=old.as_of if checked != _held(old, checked) else old.said
                )
            return revise(reader, changes, old, basis, **checked)
        if old.text == old.heading == checked.get("text", old.text):  # a note of one line
            checked["text"] = heading
        if old.tags and not old.confirmed and checked.get("tags", old.tags) == old.tags:
            checked["tags"] = []
        return revise(reader, changes, old, basis, **checked)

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


def _held(entry: Entry, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in names}


def _unchanged(store: ScopedStore, reader: Reader, id: str, version: str | None) -> Entry:
    entry = find(store, reader, id)
    if version not in (None, entry.version):
        raise Conflict(f"{id} changed after you read it, so your edit was not applied.")
    return entry


def _make_room(
    store: ScopedStore, reader: Reader, changes: Changes, project: str | None, basis: Basis
) -> None:
    limit = store.settings.max_entries
    if limit is not None and reader.count(["fact"]) >= limit:
        facts = [fact for fact in reader.entries(["fact"]) if fact.project == project]
        facts.sort(key=lambda fact: (not fact.confirmed, -fact.weight))
        for fact in facts[limit - 1 :]:
            if basis.confirmed or not fact.confirmed:  # a page cannot push out the user's facts
                end(changes, fact, "evicted")
