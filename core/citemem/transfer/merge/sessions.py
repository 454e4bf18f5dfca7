"""Merging a snapshot's transcripts. A message keeps its number, which citations depend on."""

from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

from citemem.distill.cursors import Cursor
from citemem.entries import superseded
from citemem.model.citation import Citation
from citemem.model.ids import state_key
from citemem.model.link import Link, Turn
from citemem.model.message import Fingerprint, Message
from citemem.protocols.store import Changes, Reader
from citemem.transcripts.erased import fingerprints_in, inherited
from citemem.transfer.merge import branches
from citemem.transfer.merge.branches import Branch, Span, trunk
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot


class Sessions:
    """Adds the snapshot's messages, and then knows where each one went."""

    def __init__(self, reader: Reader, changes: Changes, given: Snapshot, report: Report) -> None:
        self._reader, self._changes, self._given, self._report = reader, changes, given, report
        self._held = {(session.id, session.project) for session in reader.sessions()}
        self._by_trunk: dict[str, set[str]] = defaultdict(set)
        for name, _ in self._held:
            self._by_trunk[trunk(name)].add(name)
        self._erased = reader.state("erased")
        self._branches: dict[str, Branch] = {}
        self._cited: dict[str, list[Span]] = defaultdict(list)
        for citation in (c for entry in given.entries for c in entry.citations if c.digest):
            self._cited[citation.session].append((citation.start, citation.end))
        self._moved: dict[Turn, str] = {}
        self.refused: dict[str, set[int]] = defaultdict(set)
        """The messages that are not added because they were erased or forgotten here."""

    def merge(self) -> None:
        given = self._given
        # Of a session that was erased whole there are only fingerprints, under a hash of its name.
        guesses = {session for link in given.links.values() for session, _ in link.places}
        guesses.update(self._cited, (name for name, _ in self._held))
        names = dict.fromkeys([*given.sessions, *sorted(filter(self._given_erased, guesses))])
        for name in names:
            self._session(name, {m.seq: m for m in given.sessions.get(name, ())})
        done = set(map(state_key, names))
        for (table, key), record in given.state.items():
            if table == "erased" and key not in done:
                self._record_tombstones(key, fingerprints_in(record))
        self._report.sessions += len({message.session for message in self._changes.messages})
        self._report.messages += len(self._changes.messages)
        self._cursors()
        self._outdated()

    def name_of(self, session: str, seq: int) -> str:
        return self._moved.get((session, seq), session)

    def turn(self, turn: Turn) -> Turn:
        return self.name_of(*turn), turn[1]

    def citation(self, citation: Citation) -> Citation:
        if not citation.digest:  # it points into DSH's log
            return citation
        return replace(citation, session=self.name_of(citation.session, citation.start))

    def link(self, link: Link) -> Link:
        return replace(
            link,
            marks=tuple(m._replace(session=self.name_of(m.session, m.seq)) for m in link.marks),
            citations=tuple(map(self.citation, link.citations)),
            turns=tuple(map(self.turn, link.turns)),
        )

    def _session(self, name: str, messages: dict[int, Message]) -> None:
        own, others, erased = self._branch(name), self._relatives(name), self._given_erased(name)
        if not own.end and not others:
            self._changes.messages += messages.values()
            self._record_tombstones(state_key(name), erased)
            return
        gone = {fingerprint[:2] for branch in (own, *others) for fingerprint in branch.erased}
        live = {message.fingerprint for message in messages.values()}
        # A message that an erasure cut on one side is still the same message.
        cut = {each.seq for each in erased if own.had(each)} | {
            each.seq for each in live if each in own.erased
        }
        present = {each.seq for each in own.live} & cut & messages.keys()
        self._report.present += len(present)
        live = {each for each in live if each.seq not in present}
        erased = [each for each in erased if each.seq not in present]
        if not live and not erased:
            return
        if others or not own.fits(live):  # a copy in another branch would not be hidden
            held = (m for branch in (own, *others) for m in self._reader.messages(branch.name))
            gone.update(message.fingerprint[:2] for message in held if message.cuts)
        fingerprints = sorted([*live, *erased], key=lambda fingerprint: fingerprint[:2])
        spans = [(m.turn, m.seq) for m in messages.values()] + self._cited.get(name, [])
        for branch, run in branches.place(
            fingerprints, spans, own, others, lambda: self._unused(name)
        ):
            if branch is not own:
                self._moved |= {(name, fingerprint.seq): branch.name for fingerprint in run}
            for fingerprint in (fingerprint for fingerprint in run if fingerprint in live):
                if fingerprint[:2] in gone and fingerprint not in branch.live:
                    self.refused[name].add(fingerprint.seq)
                    self._report.gone += 1
                elif branch.had(fingerprint):
                    self._report.present += 1
                else:
                    self._changes.messages.append(
                        replace(messages[fingerprint.seq], session=branch.name)
                    )
            absent = [
                fingerprint
                for fingerprint in run
                if fingerprint not in live or fingerprint[:2] in gone
            ]
            self._record_tombstones(
                state_key(branch.name),
                [fingerprint for fingerprint in absent if not branch.had(fingerprint)],
            )

    def _branch(self, name: str) -> Branch:
        if name not in self._branches:
            live = self._reader.fingerprints(name) if name in self._by_trunk[trunk(name)] else ()
            erased = fingerprints_in(self._erased.get(state_key(name), {}))
            self._branches[name] = Branch(name, set(live), set(erased))
        return self._branches[name]

    def _relatives(self, name: str) -> list[Branch]:
        """The other branches of this session that the store has, or had."""
        live = self._by_trunk[trunk(name)]

        def known(other: str) -> bool:
            return other in live or state_key(other) in self._erased

        numbered = takewhile(lambda n: known(n) or self._is_given(n), branches.names(name))
        found = {*live, trunk(name), *numbered} - {name}
        return [self._branch(other) for other in sorted(found) if known(other)]

    def _unused(self, name: str) -> Branch:
        free = (self._branch(other) for other in branches.names(name) if not self._is_given(other))
        branch = next(branch for branch in free if not branch.end)
        if name in self._given.sessions:
            self._report.remarks.append(
                f"The session {name} is taken, so it goes on as {branch.name}."
            )
        return branch

    def _is_given(self, name: str) -> bool:
        return name in self._given.sessions or bool(self._given_erased(name))

    def _given_erased(self, name: str) -> list[Fingerprint]:
        return fingerprints_in(self._given.state.get(("erased", state_key(name)), {}))

    def _record_tombstones(self, key: str, fingerprints: list[Fingerprint]) -> None:
        if not fingerprints:
            return
        record = self._changes.state.get(("erased", key)) or self._erased.get(key, {})
        if new := set(fingerprints) - set(held := fingerprints_in(record)):
            merged = sorted([*held, *new], key=lambda fingerprint: fingerprint[:2])
            older = {*inherited(record), *inherited(self._given.state.get(("erased", key), {}))}
            marks = list(map(list, merged))
            self._changes.state["erased", key] = {"marks": marks, "inherited": sorted(older)}

    def _cursors(self) -> None:
        """A cursor moves on over messages whose entries come along, and over no others."""
        held = {key: Cursor(**record) for key, record in self._reader.state("cursors").items()}
        given = {
            k: Cursor(**r) for (table, k), r in self._given.state.items() if table == "cursors"
        }
        for name, messages in self._given.sessions.items():
            parts: dict[tuple[str, str | None], set[int]] = defaultdict(set)
            for message in messages:
                parts[self.name_of(name, message.seq), message.project].add(message.seq)
            split = any(to != name for to, _ in parts)
            for (to, project), numbers in parts.items():
                if (cursor := given.get(state_key(name, project))) is None:
                    continue
                if split and cursor.done >= max(numbers):
                    cursor = Cursor(max(numbers))
                mine = held.get(key := state_key(to, project))
                between = range(mine.done + 1 if mine else 0, cursor.done + 1)
                passed = {m.seq for m in self._branch(to).live if m.seq in between}
                ours = {m.seq for m in messages if self.name_of(name, m.seq) == to}
                if passed <= ours and (mine is None or cursor[:2] > mine[:2]):
                    held[key], self._changes.state["cursors", key] = cursor, cursor._asdict()
        added = {(message.session, message.project) for message in self._changes.messages}
        ours_too = {
            (n, m.project) for n, messages in self._given.sessions.items() for m in messages
        }
        in_use = {state_key(*part) for part in self._held | added | ours_too}
        for key in given.keys() - in_use - held.keys():  # of sessions that were erased
            self._changes.state["cursors", key] = given[key]._asdict()

    def _outdated(self) -> None:
        renamed = {
            superseded.turn_name(*turn): superseded.turn_name(*self.turn(turn))
            for turn in self._moved
        }
        for (table, key), record in self._given.state.items():
            is_plain = table == "published" or (table == "counters" and key != "lessons")
            if is_plain and not self._reader.state(table, key):
                self._changes.state[table, key] = record  # such as that a session saw outside text
            if table == "outdated":
                held = self._reader.state(table, key).get(key, {})
                merged = {renamed.get(turn, turn): n for turn, n in record.items()} | held
                if merged != held:
                    self._changes.state[table, key] = merged
