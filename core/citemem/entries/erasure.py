"""Removing text for good. Only people and programs can ask for it, never a model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from citemem import clock
from citemem.entries import tombstones
from citemem.entries.removal import Removal
from citemem.errors import NotFound, StoreError
from citemem.hiding import finding
from citemem.hiding.finding import Found
from citemem.hiding.matching import Match
from citemem.hiding.topic import Topic
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.ids import digest, entry_key
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.link import Link
from citemem.model.message import Message
from citemem.model.scope import Scope
from citemem.text.measure import canonical
from citemem.transcripts.copies import copies_of
from citemem.transcripts.erased import erased_fingerprints, record_tombstones

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore


class Erased(NamedTuple):
    """What an erasure removed."""

    entries: int
    messages: int
    lost_evidence: list[str]
    """The ids of entries that stay, but cite a message that is now gone."""
    remaining: list[str]
    """The refs of messages, and ids of entries, that may say the same thing, for you to judge."""


def erase(store: ScopedStore, id: str) -> Erased:
    """An entry, current or not, with its revisions, its cited messages and its restatements."""
    validation.name("id", id)

    def job(reader: Reader, changes: Changes) -> Erased:
        current, links = reader.entries(ENTRY_KINDS), reader.links()
        known = [*reader.history(), *current]
        targets = _targets(id, store.scope, known)
        identities = {entry.identity for entry in targets} or _deleted_by_hand(id, links, current)
        if not identities:
            raise NotFound(f"No entry has, or had, the id {id!r:.80}.")
        own = _own_links(links, identities, targets, current)
        topic = _topic(reader, targets, own.values())
        staying = [entry for entry in current if entry not in targets]
        removal = Removal(reader, changes, topic.cited, _revisions_to_drop(targets, known))
        found = topic.restatements(reader, _suspects(reader, topic, targets))
        removal.cut(each for each in found if each.match == Match.CLEAR)
        changes.remove += [entry for entry in current if entry in targets]
        changes.erased_ids += {id, *(entry.id for entry in targets)}
        changes.erased_texts += [each.text for each in topic.evidence]
        if not targets:  # with its text unknown, only its id can show a copy
            changes.erased_texts += [f'"id":"{id}"', f'"name":"{id}"', f"{{{id}}}"]
        tombstones.add_erased(reader, changes, targets)
        doubtful = [each for each in found if each.match < Match.CLEAR and removal.spares(each)]
        _leave_links(changes, own, current, doubtful, removal)
        # Only so that a note's name is not given again.
        names = {entry.key for entry in targets if entry.kind == "note"}
        changes.links |= {digest("name", key): Link(entry_key=key) for key in names}
        lost_evidence = removal.finish(staying, topic.claims.values())
        remaining = [
            *(each.message.ref for each in sorted(doubtful, key=_likeliest_first)),
            *(m.ref for m in _in_turns(reader, own.values()) if not removal.takes(m)),
            *(entry.id for entry in staying if topic.is_restated_by(entry)),
        ]
        entries = len({(entry.identity, entry.project) for entry in targets})
        return Erased(entries, removal.count, lost_evidence, list(dict.fromkeys(remaining)))

    return store.whole_user().write(job)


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

    return store.whole_user().write(job)


def erase_user(store: ScopedStore) -> Erased:
    def job(reader: Reader, changes: Changes) -> Erased:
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

    return store.whole_user().write(job)


def _targets(id: str, scope: Scope, known: Sequence[Entry]) -> list[Entry]:
    """The revisions of the entry that the id means, of what was merged into it, and of twins."""
    named = [entry for entry in known if entry.id == id and scope.sees(entry.project)]
    if not named:
        return []
    # A current entry wins over a forgotten namesake, and a project's over a user-wide one.
    meant = max(reversed(named), key=lambda entry: (not entry.ended, entry.project is not None))
    last = {_life(entry): entry for entry in known}
    lives = {_life(meant)}
    while True:
        targets = [entry for entry in known if _life(entry) in lives]
        names = {(e.kind, e.project, e.id) for e in targets if last[_life(e)].id == e.id}
        texts = {(_words(entry), entry.project) for entry in targets}
        any_project = {words for words, _ in texts}
        more = {
            life
            for life, entry in last.items()
            if (entry.kind, entry.project, entry.merged_into) in names
            or (_words(entry), entry.project) in texts
            or (entry.ended and _words(entry) in any_project)
        }
        if more <= lives:
            return targets
        lives |= more


def _life(entry: Entry) -> tuple[str, str | None]:
    """Facts that were typed by hand can have one id, and so one identity, in two projects."""
    return entry.identity, entry.project if entry.kind == "fact" else None


def _words(entry: Entry) -> tuple[str, str]:
    return canonical(entry.heading), canonical(entry.text)


def _revisions_to_drop(targets: Sequence[Entry], known: Iterable[Entry]) -> list[Entry]:
    """With them go the earlier revisions of other entries that said just the same."""
    texts = set(map(_words, targets))
    return [*targets, *(e for e in known if e.ended and e not in targets and _words(e) in texts)]


def _deleted_by_hand(id: str, links: dict[str, Link], current: Sequence[Entry]) -> set[str]:
    """The identity of such an entry, of which only its link is left."""
    projects = {None, *(link.project for link in links.values())}
    keys = {entry_key(kind, id, project) for kind in ENTRY_KINDS for project in projects}
    named = {key for key, link in links.items() if (link.entry_key or key) in keys}
    stubs = {digest("name", key) for key in keys}
    return {key for key in named if not links[key].superseded} - _link_keys(current) - stubs


def _link_keys(entries: Iterable[Entry]) -> set[str]:
    return {key for entry in entries for key in (entry.identity, entry.key)}


def _own_links(
    links: dict[str, Link], identities: set[str], targets: Sequence[Entry], current: Sequence[Entry]
) -> dict[str, Link]:
    others = {entry.key for entry in current if entry not in targets}
    keys = identities | ({entry.key for entry in targets} - others)
    return {k: link for k, link in links.items() if k in keys or link.entry_key in identities}


def _topic(reader: Reader, targets: Sequence[Entry], links: Collection[Link]) -> Topic:
    topic = Topic.of(reader, targets)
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
    found = {(m.session, m.seq): m for m in finding.candidates(reader, texts)}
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
    hidden, present = Link(), _link_keys(current)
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


def _likeliest_first(found: Found) -> tuple[int, str, int]:
    return -found.match, found.message.session, found.message.seq
