"""Taking an entry and its claim out of every read, and bringing them back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from citemem import clock
from citemem.entries import merging, siblings
from citemem.entries.revisions import cut_from_siblings, end, find, next_lesson_id, put
from citemem.errors import InvalidInput, NotFound
from citemem.hiding import correcting, linking, screening
from citemem.hiding.suspects import Suspects
from citemem.hiding.topic import Topic
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.transcripts.turns import current_turn


@dataclass(frozen=True)
class HiddenSentence:
    """A sentence that forgetting an entry hides."""

    message: Message
    text: str
    span: tuple[int, int]
    """Where it stands in `message.whole.text`."""


def forget(
    store: ScopedStore, id: str, other_words: Sequence[str] = (), session: str | None = None
) -> Entry:
    """`session` is where the user asked for it. The request names the thing, so it goes too."""
    phrases = validation.labels("other_words", other_words)

    def job(reader: Reader, changes: Changes) -> Entry:
        entry = find(store, reader, id)
        request = next((m for m in current_turn(reader, session)[:1] if m.role == "user"), None)
        every = [*_ended(reader, entry), entry]
        linking.hide(
            reader, changes, siblings.narrowed(reader, every), request, phrases, asked=True
        )
        end(changes, entry, "forgotten")
        cut_from_siblings(reader, changes, siblings.last_confirmed(every))
        return entry

    return store.write(job)


def preview(store: ScopedStore, id: str, other_words: Sequence[str] = ()) -> list[HiddenSentence]:
    phrases = validation.labels("other_words", other_words)

    def job(reader: Reader) -> list[HiddenSentence]:
        entry = find(store, reader, id)
        every = siblings.narrowed(reader, [*_ended(reader, entry), entry])
        found, _ = linking.to_hide(reader, every, other_words=phrases)
        return [HiddenSentence(each.message, each.text, each.span) for each in found]

    return store.read(job)


def restating(store: ScopedStore, entry: Entry) -> list[Entry]:
    """The other current entries that make the same claim, which forgetting it leaves."""

    def job(reader: Reader) -> list[Entry]:
        [own] = siblings.narrowed(reader, [entry])
        topic = Topic.of(reader, [replace(own, citations=[])])
        hits = Suspects(reader.index, topic.claims, ENTRY_KINDS).broadly()
        others = [hit for hit in hits if hit.kind != "message" and hit.identity != entry.identity]
        return sorted(filter(topic.is_restated_by, others), key=lambda other: other.id)

    return store.read(job)


def restore(store: ScopedStore, id: str) -> Entry:
    def job(reader: Reader, changes: Changes) -> Entry:
        last = revisions(reader, id)[-1]
        if not (choices := [last] if last.ended == "merged" else forgotten(reader, id)):
            raise InvalidInput(f"{id} is not forgotten, so there is nothing to restore.")
        gone = min(choices, key=lambda e: e.project != store.scope.project)
        entry = replace(gone, ended=None, merged_into=None)
        screening.reveal(reader, changes, entry)
        if gone.ended == "outdated":
            changes.links[correcting.link_key(entry)] = None
        if keeper := gone.merged_into and reader.entry(gone.merged_into):
            merging.take_out(reader, changes, [*_ended(reader, keeper), keeper], entry)
        elif again := _saved_again(reader, entry):
            return merge_facts(reader, changes, entry, again)
        if (namesake := reader.entry(id)) and namesake.key == entry.key:
            linking.untie(changes, entry)
            entry = replace(entry, id=_free_id(reader, changes, entry), uid=entry.identity)
        entry, *uncut = siblings.restored(reader, entry)
        for other in uncut:
            put(reader, changes, replace(other, updated=clock.now()))
        return put(reader, changes, entry)

    return store.write(job)


def revisions(reader: Reader, id: str) -> list[Entry]:
    """The revisions of the entry that has, or last had, this id. A current one comes last."""
    current = reader.entry(validation.name("id", id))
    if current and (current.kind != "note" or current.project == reader.scope.project):
        return [*_ended(reader, current), current]
    named = [each for each in reader.history(id) if reader.scope.sees(each.project)]
    # Notes can share a name, and the project's own is meant, even if it is forgotten.
    own = [each for each in named if each.kind == "note" and each.project == reader.scope.project]
    if current and not own:
        return [*_ended(reader, current), current]
    if not named:
        raise NotFound(f"No entry has, or had, the id {id!r:.80}.")
    return _ended(reader, (own or named)[-1])


def forgotten(reader: Reader, id: str | None = None) -> list[Entry]:
    """What `restore` can bring back, most recently forgotten first."""
    last: dict[tuple[str, str | None], Entry] = {}
    for entry in reversed(_history_with(reader, id)):
        if reader.scope.sees(entry.project):
            last.setdefault((entry.identity, entry.project), entry)
    endings = ("forgotten", "evicted", "outdated")
    ended = [e for e in last.values() if e.ended in endings and id in (None, e.id)]
    current = {entry.identity for entry in reader.current(ended)}
    return [entry for entry in ended if entry.identity not in current]


def _history_with(reader: Reader, id: str | None) -> list[Entry]:
    """At least every revision of the entries that have had this id."""
    named = reader.history(id)
    return reader.history() if id and any(entry.uid for entry in named) else named


def _ended(reader: Reader, entry: Entry) -> list[Entry]:
    # Only an entry whose identity is written down can have had another id.
    history = reader.history(None if entry.uid else entry.id)
    own = [each for each in history if each.identity == entry.identity]
    return [each for each in own if reader.scope.sees(each.project)]


def _saved_again(reader: Reader, entry: Entry) -> Entry | None:
    same = reader.restated(entry.text) if entry.kind == "fact" else []
    return next((fact for fact in same if fact.project == entry.project), None)


def merge_facts(reader: Reader, changes: Changes, other: Entry, current: Entry) -> Entry:
    """One fact with the evidence of both. An unconfirmed one adds no tag to a confirmed one."""
    end(changes, other, "merged", into=current.id)
    end(changes, current, "revised")
    trusted = [entry for entry in (current, other) if entry.confirmed] or [current, other]
    expiries = [entry.expires for entry in trusted if entry.expires]
    merged = replace(
        current,
        tags=validation.distinct(tag for entry in trusted for tag in entry.tags),
        citations=list(dict.fromkeys([*other.citations, *current.citations])),
        confirmed=trusted[0].confirmed,
        expires=max(expiries) if len(expiries) == len(trusted) else None,
        metadata=other.metadata | current.metadata,
        rev=current.rev + 1,
    )
    return put(reader, changes, merged)


def _free_id(reader: Reader, changes: Changes, entry: Entry) -> str:
    if entry.kind == "lesson":
        return next_lesson_id(reader, changes)
    return next(id for n in count(2) if not reader.entry(id := f"{entry.id}-{n}"))
