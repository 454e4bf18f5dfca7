"""Getting a conversation's messages into its transcript, whether or not the store is working."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from citemem.entries import exposure
from citemem.memory import Memory
from citemem.model.ids import digest
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.runtime.live_session import Cursor, LiveSession
from citemem.runtime.retry_queue import Batch
from citemem.scoping.projects import Directory
from citemem.tools import schemas
from citemem.transcripts import gaps, normalize, resent, stamps
from citemem.transcripts.append import append
from citemem.transcripts.history import Anchor, History
from citemem.transcripts.providers import Parsed
from citemem.transcripts.tool_calls import ToolCalls

Notify = Callable[[Memory, str, list[Message]], None]
"""Tells the distiller which messages a session has gained."""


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

    def log(self, messages: Iterable[object], *, history: bool) -> None:
        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            return append(reader, changes, self.session, drafts, history)

        self._send(self.drafts(messages, self._live.calls), job)

    def sync(self, history: History, withheld: int, last_withheld: object) -> None:
        """Logs what the transcript lacks of a history, but not the turns that were withheld."""
        live = self._live
        cursor = live.cursor if live.cursor and history.has(live.cursor.anchor) else None
        start, after = (cursor.anchor.position + 1, cursor.seq) if cursor else (0, 0)
        if cursor and start == len(history) and history.asks(start - 1):
            start, after = start - 1, max(after - 1, 0)  # A retry, or the same words said again.
        withheld = max(withheld, stamps.withheld(history, start, last_withheld))
        kept = self._remembered(history, start, withheld)
        if len(kept) < len(history) - start or any(m.speaker == "summary" for m in kept):
            self._note_outside_text()
        drafts = self.drafts(kept, live.calls)
        end = history.anchor(len(history) - 1)

        def job(reader: Reader, changes: Changes, drafts: list[Message]) -> list[Message]:
            new = resent.not_yet_logged(reader, self.session, drafts, after)
            return append(reader, changes, self.session, new, False)

        self._send(drafts, job, end)

    def withhold(self, history: History) -> None:
        """Notes the turns of a run that is not remembered, to know them when they are resent."""
        live = self._live
        if live.cursor and live.cursor.anchor.position >= (history.question or 0):
            live.cursor = None
        for position in history.questions:
            self.memory._runtime.withheld.set(self._turn_key(history.messages[position]), True)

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

    @property
    def _live(self) -> LiveSession:
        return self.memory._runtime.live(self.memory._store, self.session)

    def _placed(self) -> Memory:
        return self.memory._in(self.unplaced) if self.unplaced else self.memory

    def _remembered(self, history: History, start: int, withheld: int) -> list[Parsed]:
        kept, skipping, question = [], False, history.question
        for position, message in enumerate(history.messages[start:], start):
            if history.asks(position):
                skipping = position < withheld or (
                    position != question
                    and bool(self.memory._runtime.withheld.get(self._turn_key(message)))
                )
            if not skipping:
                kept.append(message)
        return kept

    def _turn_key(self, question: Parsed) -> str:
        # An unnamed conversation can get another name once its start is trimmed away.
        session = None if resent.has_derived_name(self.session) else self.session
        return digest(self.memory.user, session, question.text)

    def _send(
        self,
        drafts: normalize.Drafts,
        job: Callable[[Reader, Changes, list[Message]], list[Message]],
        end: Anchor | None = None,
    ) -> None:
        """Runs the job now, or once the store works again. `end` is where the cursor moves to."""
        memory, live = self.memory, self._live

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

        if drafts.has_gaps:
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

        if not self._live.saw_outside_text:
            self._live.saw_outside_text = True
            self._queue(Batch([], mark))

    def _queue(self, batch: Batch) -> None:
        queue = self.memory._runtime.retry_queue
        if not queue.send(self.memory.user, self.session, batch):
            queue.drain()
