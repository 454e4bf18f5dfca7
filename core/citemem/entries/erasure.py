"""Removing text for good. Only people and programs can ask for it, never a model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import TYPE_CHECKING

from citemem import clock
from citemem.entries import citations, compound, namesakes, siblings, tombstones
from citemem.entries.removal import Removal
from citemem.errors import NotFound, StoreError
from citemem.hiding import finding
from citemem.hiding.finding import Found
from citemem.hiding.matching import Match
from citemem.hiding.suspects import Suspects
from citemem.hiding.topic import Topic
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.ids import digest, handle
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.link import Link, link_keys
from citemem.model.message import Message
from citemem.transcripts import turn_hashes
from citemem.transcripts.copies import copies_of
from citemem.transcripts.erased import erased_fingerprints, record_tombstones

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore


@dataclass(frozen=True)
class Erased:
    """What an erasure removed."""

    entries: int
    messages: int
    lost_evidence: list[str]
    """The ids of entries that stay, but cite a message that is now gone."""
    remaining: list[str]
    """The ids of entries, and refs of messages, that may say or have said the same. Judge them.

    The likeliest come first.
    """
    published: list[str] = field(default_factory=list)
    """The ids of its copies in shared spaces. They stay until they are erased there."""
    shortened: int = 0
    """How many other messages lost a sentence that restated the entry."""


def erase(store: ScopedStore, id: str) -> Erased:
    """An entry, current or not, or else the messages that a ref names."""
    validation.name("id", id)

    def job(reader: Reader, changes: Changes) -> Erased:
        current, links = reader.entries(ENTRY_KINDS), reader.links()
        known = [*reader.history(), *current]
        targets = namesakes.revisions_meant(id, store.scope, known)
        identities = {entry.identity for entry in targets}
        if identities := identities or namesakes.deleted_by_hand(id, store.scope, links, known):
            own = namesakes.own_links(links, identities, targets, current)
            changes.erased_ids += {id, *(entry.id for entry in targets)}
            if not targets:  # with its text unknown, only its id can show a copy
                changes.erased_texts += [f'"id":"{id}"', f'"name":"{id}"', f"{{{id}}}"]
            return _erase_entry(reader, changes, targets, own, known)
        messages = citations.named_by(reader, id)
        if not messages or not all(store.scope.sees(message.project) for message in messages):
            raise NotFound(f"No entry has, or had, the id {id!r:.80}.")
        removal = Removal(reader, changes, messages)
        return Erased(0, removal.count, removal.finish(current), [])

    return _write(store, job)


def erase_session(store: ScopedStore, session: str) -> Erased:
    """A session's messages, and their copies. With a project, it erases only those it sees."""

    def job(reader: Reader, changes: Changes) -> Erased:
        if problem := reader.unreadable(session):
            raise StoreError(f"Nothing was erased. {problem}")
        own = reader.messages(session)
        own = [m for m in own if store.scope.project is None or store.scope.sees(m.project)]
        if not own and not erased_fingerprints(reader, session):
            raise NotFound(f"There is no session {session!r:.80}.")
        removal = Removal(reader, changes, [*own, *copies_of(reader, session, own)])
        lost_evidence = removal.finish(reader.entries(ENTRY_KINDS))
        return Erased(0, removal.count, lost_evidence, [])

    return _write(store, job)


def erase_user(store: ScopedStore, last_read: Callable[[Reader], None]) -> Erased:
    """`last_read` sees what the user had, with no write between it and the erasure."""

    def job(reader: Reader, changes: Changes) -> Erased:
        last_read(reader)
        fingerprints = defaultdict(list)
        for message in reader.every_message():
            fingerprints[message.session].append(message.fingerprint)
            changes.erased_texts += Removal.telling_part(message.whole.text)
        for session, erased in fingerprints.items():
            record_tombstones(reader, changes, session, erased)
        current = reader.entries(ENTRY_KINDS)
        known = [*reader.history(), *current]
        tombstones.add_erased(reader, changes, known)
        changes.erased_texts += [entry.heading for entry in known]
        changes.erase_user = True
        return Erased(len(current), sum(map(len, fingerprints.values())), [], [])

    return _write(store, job)


def _write(store: ScopedStore, job: Callable[[Reader, Changes], Erased]) -> Erased:
    """Runs an erasure, and then removes the hashes of the questions in the sessions it changed."""

    def with_sessions(reader: Reader, changes: Changes) -> tuple[Erased, set[str]]:
        erased = job(reader, changes)
        sessions = {*changes.erase_messages, *(m.session for m in changes.rewrite_messages)}
        sessions.update(each.id for each in (reader.sessions() if changes.erase_user else ()))
        return erased, sessions

    erased, sessions = store.whole_user().write(with_sessions)
    turn_hashes.release(store, sessions)
    return erased


def _erase_entry(
    reader: Reader,
    changes: Changes,
    targets: Sequence[Entry],
    links: dict[str, Link],
    known: Sequence[Entry],
) -> Erased:
    """Its revisions, its cited messages and its clear restatements."""
    topic = _topic(reader, targets, links.values())
    current = [entry for entry in known if not entry.ended]
    going = namesakes.with_same_words(targets, known)
    others = [entry for entry in known if entry not in going]
    cut = [reduce(partial(compound.cut, reader), targets, entry) for entry in others]
    mended = [(old, new) for old, new in zip(others, cut, strict=True) if new is not old]
    removal = Removal(reader, changes, topic.cited, going, mended)
    found = topic.restatements(reader, _suspects(reader, topic, targets))
    removal.cut(each for each in found if each.match == Match.CLEAR or _quotes(each, targets))
    changes.remove += [entry for entry in current if entry in targets]
    changes.erased_texts += [text for f in topic.evidence for text in Removal.telling_part(f.text)]
    tombstones.add_erased(reader, changes, targets)
    doubtful = [each for each in found if removal.spares(each)]
    _leave_links(changes, links, current, doubtful, removal)
    changes.links |= namesakes.reserved_ids(targets, links)
    lost_evidence = removal.finish([e for e in others if not e.ended], topic.claims.values())
    hidden = [link for link in links.values() if link.asked]
    remaining = [
        *(entry.id for entry in cut if topic.is_restated_by(entry)),
        *(m.ref for m in _in_turns(reader, links.values()) if not removal.takes(m)),
        *(
            f"{handle(mark.session)}#{mark.seq}"
            for link in hidden
            for mark in removal.rest_of(link).marks
        ),
        *(each.message.ref for each in topic.likeliest_first(doubtful)),
    ]
    entries = len({(entry.identity, entry.project) for entry in targets})
    remaining = list(dict.fromkeys(remaining))
    return Erased(entries, removal.count, lost_evidence, remaining, shortened=removal.shortened)


def _quotes(found: Found, targets: Sequence[Entry]) -> bool:
    """Whether it has a heading letter for letter. A capital shows that no other subject leads."""
    headings = {entry.heading.rstrip(".。") for entry in targets}
    return any(
        heading in found.text and (heading[:1].isupper() or found.match == Match.LIKELY)
        for heading in filter(Removal.telling_part, headings)
    )


def _topic(reader: Reader, targets: Sequence[Entry], links: Collection[Link]) -> Topic:
    topic = Topic.of(reader, siblings.narrowed(reader, targets))
    if not targets:
        claims = [claim for link in links if not link.superseded for claim in link.claims]
        topic.claims = {f"#{number}": claim for number, claim in enumerate(claims)}
        topic.project = next((link.project for link in links if link.project), None)
    citations = {citation for link in links for citation in link.citations}
    citations.difference_update(citation for entry in targets for citation in entry.citations)
    topic.cited += [message for each in citations for message in finding.cited(reader, each)]
    return topic


def _suspects(reader: Reader, topic: Topic, targets: Sequence[Entry]) -> list[Message]:
    """The index lacks hidden sentences, and may lack part of a long output."""
    texts = list(topic.claims) if targets else []
    hits = Suspects(reader.index, texts, ["message"]).broadly()
    found = {(hit.session, hit.seq): hit for hit in hits if hit.kind == "message"}
    words = finding.heaviest_words(texts)
    for message in reader.every_message():
        if message.cuts or any(word in message.text.casefold() for word in words):
            found[message.session, message.seq] = message
    return list(found.values())


def _leave_links(
    changes: Changes,
    own: dict[str, Link],
    current: Sequence[Entry],
    doubtful: Sequence[Found],
    removal: Removal,
) -> None:
    """What was hidden stays hidden, and what is likely a restatement stays out of recall."""
    changes.links |= dict.fromkeys(own)
    unrecalled = [each.mark for each in doubtful if each.match == Match.LIKELY]
    hidden, present = Link(), link_keys(current)
    for key, link in own.items():
        if link.superseded:
            unrecalled += link.marks
        elif key not in present:
            hidden = replace(hidden.extended(link.marks), turns=hidden.turns + link.turns)
    stamp = clock.iso(clock.now())
    for link in (hidden, Link(superseded=True).extended(unrecalled)):
        if (left := removal.rest_of(link)).marks or left.turns:
            changes.links[digest("erased", stamp, *sorted(own), str(link.superseded))] = left


def _in_turns(reader: Reader, links: Iterable[Link]) -> list[Message]:
    """The messages of turns that were linked with no digest, which is too little to erase on."""
    turns = {turn for link in links for turn in link.turns}
    return [
        message
        for session, turn in sorted(turns)
        for message in reader.messages(session, turn)
        if message.turn == turn
    ]
