"""Making and revising entries: what each rests on, its id, and its history."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from citemem import clock, limits
from citemem.entries import citations, compound, siblings
from citemem.errors import InvalidInput, NotFound
from citemem.hiding import correcting, linking, screening
from citemem.index.terms import content_terms
from citemem.model import validation
from citemem.model.citation import Citation
from citemem.model.entry import Ending, Entry, Standing
from citemem.model.kinds import EntryKind
from citemem.model.message import Message
from citemem.model.metadata import same_metadata
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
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
    """One of the user's own, which may be changed."""
    store.refuse_shared(validation.name("id", id))
    return _found(store, reader.entry(id), id)


def get(store: ScopedStore, id: str) -> Entry:
    """One of the user's own, or of a shared space."""
    if space := store.space_of(validation.name("id", id)):
        return _found(store, space.store.read(lambda reader: space.entry(reader, id)), id)
    return store.read(lambda reader: find(store, reader, id))


def _found(store: ScopedStore, entry: Entry | None, id: str) -> Entry:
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
    entry, others = siblings.without_temporary_claims(reader, entry, changes.put)
    for old, new in others:
        changes.put[:] = [each for each in changes.put if each.key != old.key]
        put(reader, changes, new)
    return put(reader, changes, entry)


def revise(reader: Reader, changes: Changes, old: Entry, basis: Basis, **fields: Any) -> Entry:
    """The next revision, with the basis added to its citations. The old one goes to the history."""
    cited = citations.merged(old.citations, fields.pop("citations", ()), basis.citations)
    new = replace(old, **{**basis.fields, **fields, "citations": cited})
    if "expires" not in fields and not _keeps_expiry(old, new):
        new = replace(new, expires=None)
    if _differ(old, new):
        end(changes, old, "revised")
        if not _is_reworded(old, new):
            supersede(reader, changes, old, new, basis.citations)
    rev = old.rev + 1 if _differ(old, new) else old.rev
    return put(reader, changes, replace(new, rev=rev, updated=clock.now()))


def supersede(
    reader: Reader, changes: Changes, old: Entry, new: Entry, fresh: Sequence[Citation]
) -> None:
    """Marks what `new` takes back of `old`, in messages and in other entries."""
    corrected = compound.keeping(old, compound.corrected_parts(old, new))
    correcting.supersede_entry(reader, changes, corrected, new, fresh, key=correcting.link_key(old))
    if old.heading not in new.heading:
        cut_from_siblings(reader, changes, old)


def cut_from_siblings(reader: Reader, changes: Changes, gone: Entry) -> None:
    """Takes a claim that has ended out of the entries that show the same sentence."""
    for old, new in siblings.without_claim(reader, gone):
        if all(old.key != other.key for other in [*changes.put, *changes.remove]):
            end(changes, old, "revised")
            put(reader, changes, replace(new, updated=clock.now()))


def _differ(old: Entry, new: Entry) -> bool:
    return old != new or not same_metadata(old.metadata, new.metadata)


def _keeps_expiry(old: Entry, new: Entry) -> bool:
    """An expiry belongs to one claim, and ends when the claim is made again after it."""
    is_other_fact = old.kind == "fact" and old.text != new.text and not _is_reworded(old, new)
    becomes_users_word = new.confirmed and not old.confirmed
    return not (is_other_fact or becomes_users_word or old.is_expired_at(new.said or clock.now()))


def _is_reworded(old: Entry, new: Entry) -> bool:
    """Whether the user's sentence and the model's version of it only change places."""
    if new.verbatim:
        return not old.confirmed and old.heading == first_wording(new)
    return old.verbatim and new.heading == first_wording(old)


def first_wording(entry: Entry | Basis) -> str:
    """For an entry in the user's own sentence, the model's version of that sentence."""
    return entry.wording.partition("\n")[0]


def restate(reader: Reader, changes: Changes, old: Entry, basis: Basis, **fields: Any) -> Entry:
    """The same claim, said again. The history is spared a revision that holds nothing new."""
    cited = citations.merged(old.citations, basis.citations)
    known = {(each.session, each.start) for each in old.citations}
    is_new = not basis.citations or any((c.session, c.start) not in known for c in basis.citations)
    new = replace(old, **fields, citations=cited)
    if "expires" not in fields and old.is_expired_at(basis.said or clock.now()):
        new = replace(new, expires=None)
    if new.expires != old.expires or not same_metadata(new.metadata, old.metadata):
        end(changes, old, "revised")
    if is_new:
        new = replace(new, restated=old.restated + 1)
        if basis.said is None or not is_newer(old, basis.said):
            new = replace(new, said=basis.said)
        elif old.said is None:
            new = replace(new, said=old.as_of)
    rev = old.rev + 1 if _differ(old, new) else old.rev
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
    if why in ("evicted", "merged", "outdated"):  # nobody asked to forget what was said
        linking.untie(changes, entry)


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
