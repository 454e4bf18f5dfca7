"""Keeping an entry's link in step as it is saved and forgotten."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem import clock
from citemem.hiding import finding
from citemem.hiding.finding import Found
from citemem.hiding.matching import Match
from citemem.hiding.topic import Topic
from citemem.hiding.vocabulary import ORDER
from citemem.model.entry import Entry
from citemem.model.link import Claim, Link
from citemem.model.message import Message

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader


def _hides_its_source(entry: Entry) -> bool:
    """A lesson sums up work that stays worth finding, unless something dictated it."""
    return entry.kind != "lesson" or entry.standing == "unconfirmed"


def tie(reader: Reader, changes: Changes, entry: Entry) -> None:
    """Links an entry to its evidence, which is then hidden if the entry is ever missing."""
    link = old = _take_link(reader, changes, entry)
    known = set(old.citations)
    for citation in (citation for citation in entry.citations if citation not in known):
        if messages := finding.cited(reader, citation):
            found = finding.evidence(entry, citation, messages) if _hides_its_source(entry) else []
            link = link.extended([each.mark for each in found], [citation])
    link = replace(link, asked=False, claims=(), since=0)
    if not _hides_its_source(entry):
        link = replace(link, marks=())
    if link != old:
        changes.links[entry.identity] = link


def untie(changes: Changes, entry: Entry) -> None:
    """For an entry that ends though nobody asked to forget what was said."""
    changes.links |= dict.fromkeys([entry.identity, entry.key])


def used_keys(reader: Reader) -> set[str]:
    """The keys of entries that have ended, were deleted by hand or were erased, among others."""
    linked = {link.entry_key or key for key, link in reader.links().items() if not link.superseded}
    return linked | {entry.key for entry in reader.history()}


def to_hide(
    reader: Reader,
    revisions: Sequence[Entry],
    request: Message | None = None,
    other_words: Sequence[str] = (),
) -> tuple[list[Found], list[Claim]]:
    """The sentences that go with an entry, and the claims to check later messages for."""
    entry = revisions[-1]
    if entry.kind == "lesson" and entry.confirmed:
        return [], []
    if _hides_its_source(entry):
        topic = Topic.of(reader, revisions)
        topic.add_other_words(other_words)
        found = [*topic.evidence, *topic.restatements(reader)]
    else:
        topic = Topic.of(reader, [replace(each, citations=[]) for each in revisions])
        if not any(map(_dictates, found := topic.restatements(reader))):
            return [], []
    if request:
        found += topic.in_request(reader, request)
    return sure(found), list(dict.fromkeys(topic.claims.values()))


def hide(
    reader: Reader,
    changes: Changes,
    revisions: Sequence[Entry],
    request: Message | None = None,
    other_words: Sequence[str] = (),
    *,
    asked: bool = False,
) -> None:
    """Links an entry that is leaving to every sentence that carries its claim."""
    entry = revisions[-1]
    tie(reader, changes, entry)
    found, claims = to_hide(reader, revisions, request, other_words)
    link = _take_link(reader, changes, entry).extended([each.mark for each in found])
    since = clock.micros(clock.now())
    changes.links[entry.identity] = replace(link, asked=asked, claims=tuple(claims), since=since)


def sure(found: Iterable[Found]) -> list[Found]:
    """Those that are sure enough to hide, each once, in the order in which they were said."""
    once = {each.mark: each for each in found if each.match >= Match.LIKELY}
    return [once[mark] for mark in sorted(once, key=lambda mark: (once[mark].message.at, mark))]


def _dictates(found: Found) -> bool:
    """Whether outside text gives the claim as a standing order."""
    is_order = re.search(ORDER, found.text, re.IGNORECASE) is not None
    return is_order and found.message.role == "tool" and found.match == Match.CLEAR


def _take_link(reader: Reader, changes: Changes, entry: Entry) -> Link:
    """The entry's link, or an empty one. One to whole turns is dropped, to be made anew."""
    keys = {entry.identity, entry.key}
    links = reader.links(keys) | {key: changes.links[key] for key in keys & changes.links.keys()}
    for key, link in links.items():
        if link and link.turns:
            changes.links[key] = links[key] = None
    link = links.get(entry.identity) or Link()
    current = replace(link, entry_key=entry.key, project=entry.project)
    if link != Link() and link != current:
        changes.links[entry.identity] = current
    return current
