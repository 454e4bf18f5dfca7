"""Merging a snapshot's transcripts. A message keeps its number, which citations depend on."""

from collections import defaultdict
from dataclasses import replace
from itertools import count

from citemem import limits, origins, outdated
from citemem.distill.cursors import Cursor
from citemem.model import Citation, Mark, Message
from citemem.stores.protocol import Changes, Reader, Turn
from citemem.transcript import state_key
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot


class Sessions:
    """Where the snapshot's messages go.

    If the store has other messages under a session's name, the snapshot's go to `NAME~2`, from
    the turn where the two part.
    """

    def __init__(self, reader: Reader, changes: Changes, given: Snapshot, report: Report) -> None:
        self._reader, self._changes, self._given, self._report = reader, changes, given, report
        self._held = {(session.id, session.project) for session in reader.sessions()}
        self._names = {name for name, _ in self._held}
        self._erased = reader.state("erased")
        self._cited: dict[str, list[Citation]] = defaultdict(list)
        self._moves: dict[str, tuple[int, str]] = {}
        self.refused: dict[str, set[int]] = defaultdict(set)
        """The messages that are not added because they were erased here."""
        for entry in given.entries:
            for citation in entry.citations:
                self._cited[citation.session].append(citation)

    def merge(self) -> None:
        given = self._given
        tied = {session for turns in given.ties.values() for session, _ in turns}
        # Of a session that was erased whole there are only marks, under a hash of its name.
        erased = [n for n in self._names | tied | {*self._cited} if self._given_marks(n)]
        names = dict.fromkeys([*given.sessions, *sorted(erased)])
        for name in names:
            self._session(name, given.sessions.get(name, []))
        done = {origins.KEY, *map(state_key, names)}
        for (table, key), record in given.state.items():
            if table == "erased" and key not in done:
                self._bury(key, [Mark(*mark) for mark in record["marks"]])
        self._cursors()
        self._outdated()

    def name_of(self, session: str, seq: int) -> str:
        cut, name = self._moves.get(session, (0, session))
        return name if seq >= cut else session

    def turn(self, turn: Turn) -> Turn:
        return self.name_of(*turn), turn[1]

    def citation(self, citation: Citation) -> Citation:
        if not citation.digest:  # it points into DSH's log
            return citation
        return replace(citation, session=self.name_of(citation.session, citation.start))

    def _session(self, name: str, messages: list[Message]) -> None:
        buried, held = self._given_marks(name), self._marks(name)
        marks = [*(message.mark for message in messages), *buried] if held else []
        if (parting := _parting(marks, held)) is None:
            self._add(name, name, messages, buried, held)
            return
        cut = self._cut(name, messages, parting)
        tail = [mark for mark in marks if mark.seq >= cut]
        for number in count(2):
            other = f"{name[: limits.NAME_CHARS - 10]}~{number}"
            if other not in self._given.sessions and not _parting(
                tail, there := self._marks(other)
            ):
                break
        self._moves[name] = cut, other
        if not there and messages:
            self._report.remarks.append(f"The session {name} is taken, so it came in as {other}.")
        # What the two share after the cut is copied, unless it was forgotten or erased here.
        shown = {m.mark for m in self._reader.messages(name, cut, parting) if not m.hidden}
        gone = [mark for mark in tail if mark.seq < parting and mark.seq in held]
        gone = [mark for mark in gone if mark not in shown and mark.seq not in there]
        self._bury(state_key(other), gone)
        for to, marked, part in ((name, held, range(cut)), (other, there, range(cut, 2**40))):
            own = [message for message in messages if message.seq in part]
            marked |= {mark.seq: mark for mark in gone if to == other}
            self._add(name, to, own, [mark for mark in buried if mark.seq in part], marked)

    def _cut(self, name: str, messages: list[Message], parting: int) -> int:
        """The last number, up to the parting, that splits no turn and no citation."""
        spans = [(message.turn, message.seq) for message in messages]
        spans += [(cited.start, cited.end) for cited in self._cited[name] if cited.digest]
        for start, end in sorted(spans, reverse=True):
            if start < parting <= end:
                parting = start
        return parting

    def _add(
        self, name: str, to: str, messages: list[Message], buried: list[Mark], held: dict[int, Mark]
    ) -> None:
        new = [message for message in messages if message.seq not in held]
        self._changes.messages += new if to == name else [replace(m, session=to) for m in new]
        erased = {mark.seq for mark in self._erased_marks(state_key(to))}
        refused = {message.seq for message in messages} & erased
        self.refused[name] |= refused
        self._bury(state_key(to), [mark for mark in buried if mark.seq not in held])
        self._report.sessions += bool(new)
        self._report.messages += len(new)
        self._report.gone += len(refused)
        self._report.present += len(messages) - len(new) - len(refused)

    def _bury(self, key: str, marks: list[Mark]) -> None:
        held = self._erased_marks(key)
        if new := set(marks) - set(held):
            merged = sorted([*held, *new], key=lambda mark: mark[:2])
            record = {"marks": list(map(list, merged))}
            self._changes.state["erased", key] = self._erased[key] = record

    def _erased_marks(self, key: str) -> list[Mark]:
        return [Mark(*mark) for mark in self._erased.get(key, {}).get("marks", ())]

    def _given_marks(self, name: str) -> list[Mark]:
        record = self._given.state.get(("erased", state_key(name)), {})
        return [Mark(*mark) for mark in record.get("marks", ())]

    def _marks(self, name: str) -> dict[int, Mark]:
        live = self._reader.marks(name) if name in self._names else []
        return {mark.seq: mark for mark in [*self._erased_marks(state_key(name)), *live]}

    def _cursors(self) -> None:
        """The further cursor wins, since the entries made from those messages come along."""
        held = self._reader.state("cursors")
        given = {key: r for (table, key), r in self._given.state.items() if table == "cursors"}
        wanted: dict[str, Cursor] = {}
        for name, messages in self._given.sessions.items():
            for project in {message.project for message in messages}:
                if (record := given.pop(key := state_key(name, project), None)) is None:
                    continue
                wanted[key] = cursor = Cursor(**record)
                if name in self._moves:
                    cut, other = self._moves[name]
                    wanted[state_key(other, project)] = cursor
                    wanted[key] = Cursor(min(cursor.done, cut - 1))
        in_use = {state_key(*session) for session in self._held}
        wanted |= {key: Cursor(**record) for key, record in given.items() if key not in in_use}
        for key, cursor in wanted.items():
            if key not in held or cursor[:2] > Cursor(**held[key])[:2]:
                self._changes.state["cursors", key] = cursor._asdict()

    def _outdated(self) -> None:
        for (table, key), record in self._given.state.items():
            if table == "outdated":
                renamed = {
                    outdated.turn_name(name, m.turn): outdated.turn_name(*self.turn((name, m.turn)))
                    for name in self._moves
                    for m in self._given.sessions.get(name, ())
                }
                held = self._reader.state(table, key).get(key, {})
                merged = {renamed.get(turn, turn): n for turn, n in record.items()} | held
                if merged != held:
                    self._changes.state[table, key] = merged


def _parting(marks: list[Mark], held: dict[int, Mark]) -> int | None:
    """The first number under which the two have different messages."""
    return min((m.seq for m in marks if held.get(m.seq, m).said != m.said), default=None)
