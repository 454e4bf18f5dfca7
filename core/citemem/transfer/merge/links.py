"""Merging a snapshot's links. Nothing that is hidden, there or here, comes into view."""

from dataclasses import replace

from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.link import Link
from citemem.protocols.store import Changes, Reader
from citemem.transfer.merge.sessions import Sessions
from citemem.transfer.snapshot import Snapshot


class Links:
    def __init__(
        self, reader: Reader, changes: Changes, given: Snapshot, sessions: Sessions
    ) -> None:
        self._changes, self._sessions, self._waiting = changes, sessions, dict(given.links)
        self._held = reader.links()
        self._places = {place for link in self._held.values() for place in link.places}
        self._added = {(m.session, number) for m in changes.messages for number in (m.seq, m.turn)}
        self._entry_keys = {
            link.entry_key or key for key, link in self._held.items() if not link.superseded
        }

    def names(self, entry: Entry) -> bool:
        """Whether the store has a link of an entry with this id."""
        return entry.key in self._entry_keys

    def shares_evidence(self, entry: Entry) -> bool:
        held, given = self._own(self._held, entry), self._own(self._waiting, entry)
        places = {place for link in given for place in self._sessions.link(link).places}
        return entry.identity in self._held or any(places & link.places for link in held)

    def give(self, theirs: Entry, ours: Entry) -> bool:
        """Adds the links of the snapshot's entry to the store's. False if it has none."""
        found = self._take(theirs)
        for link in found:
            if link.turns and not link.entry_key:
                self._extend(ours.identity if ours.identity in self._held else ours.key, link)
            else:
                self._extend(ours.identity, replace(link, entry_key=ours.key))
        return bool(found)

    def drop(self, theirs: Entry) -> None:
        self._take(theirs)

    def hide(self, theirs: Entry) -> None:
        """For an entry that is not added, because the store once had it."""
        for link in self._take(theirs):
            self._hide(theirs.key, link)

    def add_the_rest(self, present: set[str]) -> None:
        """Those of corrections, and of entries that were deleted by hand or erased."""
        for key, given in self._waiting.items():
            link = self._sessions.link(given)
            is_ambiguous = link.turns and key in self._held  # here it may be another entry's key
            if key in present or is_ambiguous:
                self._hide(key, link)
            else:
                self._extend(key, link)

    def newly_watching(self) -> dict[str, Link]:
        """The new links that are in force, whose claims the store's messages may restate."""
        present = {entry.identity for entry in self._changes.put}
        return {
            key: link
            for key, link in self._changes.links.items()
            if link and link.claims and key not in self._held and key not in present
        }

    def _own(self, links: dict[str, Link], entry: Entry) -> list[Link]:
        return [links[key] for key in {entry.identity, entry.key} if key in links]

    def _take(self, entry: Entry) -> list[Link]:
        keys = [key for key in dict.fromkeys([entry.identity, entry.key]) if key in self._waiting]
        return [self._sessions.link(self._waiting.pop(key)) for key in keys]

    def _hide(self, key: str, link: Link) -> None:
        """Under a key that no entry can have. What the store links already is left as it is."""
        refused = {
            self._sessions.turn((session, seq))
            for session, numbers in self._sessions.refused.items()
            for seq in numbers
        }

        def is_loose(*place: object) -> bool:
            return place in self._added or not (place in self._places or place in refused)

        loose = link.keeping(is_loose)
        if loose.marks or loose.turns:
            self._extend(digest("absent", key), Link(marks=loose.marks, turns=loose.turns))

    def _extend(self, key: str, link: Link) -> None:
        held = self._changes.links.get(key) or self._held.get(key)
        if held:
            turns = tuple(dict.fromkeys([*held.turns, *link.turns]))
            link = replace(held.extended(link.marks, link.citations), turns=turns)
        if link != (held or Link()):
            self._changes.links[key] = link
