"""Getting a conversation's messages into its transcript, whether or not the store is working."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from citemem.entries import exposure
from citemem.memory import Memory
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.runtime.live_session import Cursor, LiveSession
from citemem.runtime.retry_queue import Batch
from citemem.scoping.projects import Directory
from citemem.tools import schemas
from citemem.transcripts import gaps, normalize, resent, stamps, turn_hashes
from citemem.transcripts.append import append
from citemem.transcripts.history import Anchor, History
from citemem.transcripts.tool_calls import ToolCalls

Notify = Callable[[Memory, str, list[Message]], None]
"""Tells the distiller which messages a session has gained."""


class _Turn(NamedTuple):
    hashes: set[str]
    """By which it is known if it was withheld. The run's own turn has none."""
    drafts: normalize.Drafts


@dataclass(frozen=True)
class Capture:
    memory: Memory
    session: str
    parent: str | None
    delegated: bool
    handoffs: tuple[str, ...]
    notify: Notify
    unplaced: Directory | None
    """The directory, if its project is to be found once the store works again."""

    def log(self, messages: Iterable[object]) -> None:
        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            return append(reader, changes, self.session, drafts, False)

        self._send([self.drafts(messages, self.live.calls)], job)

    def log_history(self, history: History) -> None:
        """As `sync`, for a history that is handed over apart from the turn that follows it."""
        turns = self._turns(history, 0, None if history.is_answered else history.question)

        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            kept = self._not_withheld(reader, changes, turns, drafts)
            return append(reader, changes, self.session, kept, True)

        self._send([turn.drafts for turn in turns], job)

    def sync(self, history: History, last_withheld: object) -> None:
        """Logs what the transcript lacks of a history, but not the turns that were withheld."""
        live = self.live
        cursor = live.cursor if live.cursor and history.has(live.cursor.anchor) else None
        start, after = (cursor.anchor.position + 1, cursor.seq) if cursor else (0, 0)
        if cursor and start == len(history) and history.asks(start - 1):
            start, after = start - 1, max(after - 1, 0)  # A retry, or the same words said again.
        withheld = stamps.withheld(history, start, last_withheld)
        if withheld or any(message.speaker == "summary" for message in history.messages[start:]):
            self._note_outside_text()
        if withheld:
            start = next((at for at in history.questions if at >= withheld), len(history))
        turns = self._turns(history, start, history.question)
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

    def withheld_among(self, reader: Reader, hashes: set[str]) -> set[str]:
        known, user = self.memory._runtime.withheld, self.memory.user
        in_process = {each for each in hashes if known.get((user, each)) is not None}
        return in_process | turn_hashes.withheld_among(reader, hashes)

    @property
    def live(self) -> LiveSession:
        return self.memory._runtime.live(self.memory._store, self.session)

    def _placed(self) -> Memory:
        return self.memory._in(self.unplaced) if self.unplaced else self.memory

    def _turns(self, history: History, start: int, current: int | None) -> list[_Turn]:
        """Those from `start` on. The one that opens at `current` is this run's own."""
        turns = []
        openings = history.questions[bisect_right(history.questions, start) :]
        for first, end in pairwise([start, *openings, len(history)]):
            messages = history.messages[first:end]
            if messages and history.asks(first):
                hashes = set() if first == current else turn_hashes.of_question(messages[0])
            else:
                is_cut = first == 0 and end < len(history)
                hashes = {turn_hashes.of_cut_turn(self.session)} if is_cut else set()
            turns.append(_Turn(hashes, self.drafts(messages, self.live.calls)))
        return turns

    def _not_withheld(
        self, reader: Reader, changes: Changes, turns: list[_Turn], drafts: list[Message]
    ) -> list[Message]:
        """`drafts` are those of `turns` that still wait to be stored."""
        hashes = {each for turn in turns for each in turn.hashes}
        withheld = self.withheld_among(reader, hashes) | (hashes & self.live.refused)
        if not withheld:
            return drafts
        # A turn that the transcript holds was remembered, and only opens with the same words.
        held = {each.content_hash for each in reader.fingerprints(self.session)}
        left_out = {
            id(draft)
            for turn in turns
            if turn.hashes & withheld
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
                placed = self._placed()
                for draft in drafts:
                    draft.project = placed.project
                added, seq = placed._apply_retention().write(with_last_seq)
            except Exception as error:
                report.outage("log", error)
                raise
            if end:
                live.cursor = Cursor(end, seq)
            self.notify(placed, self.session, added)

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
            self._placed()._store.write(lambda reader, changes: gaps.mark(changes, self.session))

        if not self.live.saw_outside_text:
            self.live.saw_outside_text = True
            self._queue(Batch([], mark))

    def _queue(self, batch: Batch) -> None:
        queue = self.memory._runtime.retry_queue
        if not queue.send(self.memory.user, self.session, batch):
            queue.drain()
