"""Appending to a session what it does not already hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem import limits
from citemem.errors import InvalidInput
from citemem.model.ids import digest
from citemem.model.message import Mark, Message
from citemem.transcripts.resent import overlap

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore


def log(view: ScopedStore, session: str, drafts: list[Message], *, history: bool) -> list[Message]:
    if not drafts or not view.settings.keeps_transcripts:
        return []
    return view.write(lambda reader, changes: append(reader, changes, session, drafts, history))


def append(
    reader: Reader, changes: Changes, session: str, drafts: list[Message], history: bool
) -> list[Message]:
    """Numbers the new messages and adds them to `changes`. Call it once a session in a job."""
    marks, gone = [draft.mark for draft in drafts], erased_marks(reader, session)
    sent = {mark.sent for mark in marks if mark.sent}
    held = gone + (reader.marks(session, None if history else sent) if history or sent else [])
    resent = _resent(reader, session, sorted(held, key=_seq), gone, marks) if history else set()
    known = {mark.sent for mark in held}
    last = reader.last(session)
    seq = max([last.seq if last else _last_known(reader, session, drafts), *map(_seq, gone)])
    added: list[Message] = []
    for position, (draft, mark) in enumerate(zip(drafts, marks, strict=True)):
        if position in resent or (mark.sent and mark.sent in known):
            continue
        known.add(mark.sent)
        seq += 1
        follows = last and last.seq == seq - 1 and last.project == draft.project
        turn = last.turn if last and follows and draft.role != "user" else seq
        added.append(last := replace(draft, seq=seq, turn=turn))
    if seq > limits.MESSAGES_PER_SESSION:
        raise InvalidInput(f"A session holds at most {limits.MESSAGES_PER_SESSION:,} messages.")
    changes.messages += added
    return added


def _last_known(reader: Reader, session: str, drafts: list[Message]) -> int:
    """If a transcript was deleted by hand, old ties and cursors must not fall on new messages."""
    cursors = reader.state("cursors", state_key(session, drafts[0].project if drafts else None))
    return max([reader.last_tied(session), *(cursor["done"] for cursor in cursors.values())])


def _resent(
    reader: Reader, session: str, held: list[Mark], gone: list[Mark], history: list[Mark]
) -> set[int]:
    """The positions in a history of the messages that are already held, or were erased."""
    stored, said = [mark.said for mark in held], [mark.said for mark in history]
    start = overlap(stored, said)
    # A host may also alter or add a message in the middle. What follows is no newer for that.
    spare = Counter(stored) - Counter(said[:start])
    again = set()
    for position in range(start, len(said)):
        if spare[said[position]] > 0:
            spare[said[position]] -= 1
            again.add(position)
    if again:
        # A lone match may be the same words said anew, but what was taken away stays away.
        hidden = [message.mark for message in reader.messages(session) if message.hidden]
        removed, whole = {mark.said for mark in [*gone, *hidden]}, stored[0] == said[0]
        again = {n for n in again if said[n] in removed or (whole and {n - 1, n + 1} & again)}
    return {*range(start), *again}


def current_turn(reader: Reader, session: str | None) -> list[Message]:
    """The session's last user message and the replies so far."""
    last = reader.last(session) if session is not None else None
    if last is None or not reader.scope.sees(last.project):
        return []
    if any(mark.seq > last.seq for mark in erased_marks(reader, last.session)):
        return []
    return reader.messages(last.session, last.turn)


def leading_up_to(reader: Reader, message: Message) -> list[Message]:
    """The message and the few hundred before it, less other projects' and forgotten turns."""
    return [
        each
        for each in reader.messages(message.session, message.seq - 400, message.seq)
        if reader.scope.sees(each.project) and (not each.hidden or each.turn == message.turn)
    ]


def erased_marks(reader: Reader, session: str) -> list[Mark]:
    """What is left of erased messages: enough to refuse them when a host sends them again."""
    records = reader.state("erased", state_key(session)).values()
    return [Mark(*mark) for record in records for mark in record["marks"]]


def bury(reader: Reader, changes: Changes, session: str, marks: Iterable[Mark]) -> None:
    """Records the marks of messages that are about to be erased."""
    by_seq = {mark.seq: list(mark) for mark in [*erased_marks(reader, session), *marks]}
    changes.state["erased", state_key(session)] = {"marks": [by_seq[n] for n in sorted(by_seq)]}


def state_key(session: str, project: str | None = None) -> str:
    return digest(session, project, size=12)


def _seq(mark: Mark) -> int:
    return mark.seq
