"""Getting a conversation's messages into its transcript, whether or not the store is working."""

import logging
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

from citemem.entries import exposure
from citemem.errors import RedactError
from citemem.memory import Memory
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.runtime.live_session import Cursor, LiveSession
from citemem.runtime.retry_queue import Batch
from citemem.tools import schemas
from citemem.transcripts import gaps, normalize, resent, stamps, turn_hashes
from citemem.transcripts.append import append
from citemem.transcripts.history import Anchor, History
from citemem.transcripts.tool_calls import ToolCalls

T = TypeVar("T")
Notify = Callable[[Memory, str, list[Message]], None]
"""Tells the distiller which messages a session has gained."""


class _Turn(NamedTuple):
    may_be_withheld: bool
    drafts: normalize.Drafts


@dataclass(eq=False, repr=False)
class Capture:
    memory: Memory
    session: str
    parent: str | None
    delegated: bool
    handoffs: tuple[str, ...]
    notify: Notify
    placed: Callable[[], Memory]
    """The view to write to. Its project may be known only once the store works again."""

    def log(self, messages: Iterable[object]) -> None:
        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            return append(reader, changes, self.session, drafts, False)

        self._send([self.drafts(messages, self.live.calls)], job)

    def log_history(self, history: History) -> None:
        """As `sync`, for a history that is handed over apart from the turn that follows it."""
        start = self._after_stamped(history, 0, None)
        turns = self._turns(history, start, 0 if history.is_answered else 1, backfill=True)

        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            kept = self._not_withheld(reader, changes, turns, drafts)
            return append(reader, changes, self.session, kept, True)

        self._send([turn.drafts for turn in turns], job)

    def sync(self, history: History, last_withheld: object, own_turns: int | None) -> None:
        """Logs what the transcript lacks of a history, but not the turns that were withheld."""
        live = self.live
        cursor = live.cursor if live.cursor and history.has(live.cursor.anchor) else None
        start, after = (cursor.anchor.position + 1, cursor.seq) if cursor else (0, 0)
        if cursor and start == len(history) and history.asks(start - 1):
            start, after = start - 1, max(after - 1, 0)  # A retry, or the same words said again.
        if any(message.speaker == "summary" for message in history.messages[start:]):
            self._note_outside_text()
        start = self._after_stamped(history, start, last_withheld)
        turns = self._turns(history, start, own_turns or 1, backfill=own_turns is None)
        end = history.anchor(len(history) - 1)

        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            kept = self._not_withheld(reader, changes, turns, drafts)
            new = kept and resent.not_yet_logged(reader, self.session, kept, after)
            return append(reader, changes, self.session, new, False)

        self._send([turn.drafts for turn in turns], job, end)

    def drafts(
        self, messages: Iterable[object], calls: ToolCalls | None = None
    ) -> normalize.Drafts:
        calls = calls or ToolCalls(schemas.names(self.memory.settings))
        calls.handoffs = self.handoffs
        store = self.memory._store
        made = normalize.drafts(
            store, self.session, self.memory.project, messages, skip_invalid=True, calls=calls
        )
        parent = None if self.parent == self.session else self.parent
        for draft in made:
            if self.delegated:
                draft.role = "assistant" if draft.role == "user" else draft.role
                draft.parent = parent
            else:
                draft.forked_from = parent
        return made

    def name_for(self, history: History) -> str:
        """For a history that has no session: a recent one that holds its end, or a new name."""
        first, end = next(iter(history.questions), 0), history.question or 0
        name = resent.derived_name(self.drafts([history.messages[first]]))
        tail = self.drafts(history.messages[:end][-resent.TAIL :])
        return self.read(lambda reader: resent.session_ending_with(reader, tail, name)) or name

    def latest(self, count: int) -> list[Message] | None:
        def job(reader: Reader) -> list[Message]:
            last = reader.last(self.session)
            found = reader.messages(self.session, last.seq - count + 1) if last else []
            return [m for m in found if not m.hidden and reader.scope.sees(m.project)]

        return self.read(job)

    def read(self, job: Callable[[Reader], T]) -> T | None:
        """None if the store fails, since the turn must go on."""
        try:
            return self.placed()._store.read(job)
        except Exception as error:
            logging.getLogger("citemem").warning("The transcript could not be read: %s", error)
            return None

    @cached_property
    def live(self) -> LiveSession:
        return self.memory._runtime.live(self.memory._store, self.session)

    def _after_stamped(self, history: History, start: int, last_withheld: object) -> int:
        """Where logging goes on, past the last turn that its host knows was withheld."""
        if not (withheld := stamps.withheld(history, start, last_withheld)):
            return start
        self._note_outside_text()
        return next((at for at in history.questions if at >= withheld), len(history))

    def _turns(self, history: History, start: int, own: int, *, backfill: bool) -> list[_Turn]:
        """Those from `start` on. The last `own` are this run's, and are never withheld."""
        own_from = min(history.questions[-own:], default=0) if own else len(history)
        openings, turns = history.questions[bisect_right(history.questions, start) :], []
        for first, end in pairwise([start, *openings, len(history)]):
            if first >= own_from or (first > 0 and not history.asks(first)):
                hashes = set()
            elif history.asks(first):
                hashes = turn_hashes.of_question(history.redacted(first))
            else:
                hashes = {turn_hashes.of_cut_turn(self.session)}
            withheld = any(not backfill or self._is_kept_out(each) for each in hashes)
            turns.append(_Turn(withheld, self.drafts(history.messages[first:end], self.live.calls)))
        return turns

    def _is_kept_out(self, question_hash: str) -> bool:
        """Whether it was refused, withheld or blocked."""
        runtime, key = self.memory._runtime, (self.memory.user, question_hash)
        is_refused = question_hash in self.live.refused
        return is_refused or bool(runtime.withheld.get(key) or runtime.unchecked.get(key))

    def _not_withheld(
        self, reader: Reader, changes: Changes, turns: list[_Turn], drafts: list[Message]
    ) -> list[Message]:
        """`drafts` are those of `turns` that still wait to be stored."""
        if not any(turn.may_be_withheld and turn.drafts for turn in turns):
            return drafts
        # A turn that the transcript holds was remembered after all.
        held = {each.content_hash for each in reader.fingerprints(self.session)}
        left_out = {
            id(draft)
            for turn in turns
            if turn.may_be_withheld
            and not all(draft.fingerprint.content_hash in held for draft in turn.drafts)
            for draft in turn.drafts
        }
        if left_out:
            gaps.mark(changes, self.session)
        return [draft for draft in drafts if id(draft) not in left_out]

    def _send(
        self,
        parts: list[normalize.Drafts],
        job: Callable[[Reader, Changes, list[Message]], list[Message]],
        end: Anchor | None = None,
    ) -> None:
        """Runs the job now, or once the store works again. `end` is where the cursor moves to."""
        memory, live = self.memory, self.live

        def write(drafts: list[Message]) -> None:
            def with_last_seq(reader: Reader, changes: Changes) -> tuple[list[Message], int]:
                added = job(reader, changes, drafts)
                last = added[-1] if added else reader.last(self.session)
                return added, last.seq if last else 0

            report = memory._store.reporter(self.session)
            try:
                placed = self.placed()
                for draft in drafts:
                    draft.project = placed.project
                added, seq = placed._apply_retention().write(with_last_seq)
            except Exception as error:
                report.outage("log", error)
                raise
            if end:
                live.cursor = Cursor(end, seq)
            self.notify(placed, self.session, added)

        for failure in (each for part in parts for each in part.failures):
            logging.getLogger("citemem").warning("A message was not logged: %s", failure)
            if isinstance(failure, RedactError):
                memory._store.reporter(self.session).outage("log", failure)
        drafts = [draft for part in parts for draft in part]
        if any(part.has_gaps for part in parts):
            self._note_outside_text()
        if drafts and not memory.settings.keeps_transcripts:
            live.note_unlogged(drafts)
            live.cursor = Cursor(end, 0) if end else live.cursor
            if any(exposure.brings_outside_text(draft, memory.settings) for draft in drafts):
                self._note_outside_text()
        elif drafts:
            self._queue(Batch(drafts, write))

    def _note_outside_text(self) -> None:
        """Records, for every process, that the model has read what the transcript will not show."""

        def mark(drafts: list[Message]) -> None:
            self.placed()._store.write(lambda reader, changes: gaps.mark(changes, self.session))

        if not self.live.saw_outside_text:
            self.live.saw_outside_text = True
            self._queue(Batch([], mark))

    def _queue(self, batch: Batch) -> None:
        queue = self.memory._runtime.retry_queue
        if not queue.send(self.memory.user, self.session, batch):
            queue.drain()
