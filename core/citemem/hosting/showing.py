"""Reading and writing the record of what a session was shown, around each step.

The process keeps a copy. It stands in while the store is failing, in a run that may write nothing,
and for the rest of a turn after an erasure has taken the stored record.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from citemem.hosting.plan import Placement, Plan, Step, joined, planned
from citemem.memory import Memory
from citemem.model.message import Message
from citemem.prompt import growing, recall
from citemem.prompt.build import Prompt, prompt
from citemem.prompt.growing import Grower
from citemem.protocols.store import Changes, Reader
from citemem.reporting import Reporter
from citemem.runtime.live_session import LiveSession
from citemem.tools import schemas
from citemem.transcripts import gaps, normalize, resent, shown
from citemem.transcripts.history import History
from citemem.transcripts.shown import Item
from citemem.transcripts.tool_calls import ToolCalls

log = logging.getLogger("citemem")
Grow = Callable[[Grower, list[Item], list[Item]], list[Item]]
"""From the request's items so far, and the whole record, to the request's items now."""


class Showing:
    """One step of one conversation. Nothing here raises."""

    def __init__(self, memory: Memory, session: str | None, remember: bool) -> None:
        self.memory, self.session, self.remember = memory, session, remember
        self.live = (
            LiveSession() if session is None else memory._runtime.live(memory._store, session)
        )

    def plan(self, history: History, placement: Placement, logged: bool) -> Plan:
        opening, settings = next(iter(history.questions), 0), self.memory.settings
        if self.session is None:  # Such conversations are told apart by their first user message.
            name = f"\0{history.anchor(opening).checksum}"
            self.live = self.memory._runtime.live(self.memory._store, name)

        @cache
        def oldest() -> list[Message]:
            store, first = self.memory._store, history.messages[opening]
            return normalize.drafts(store, self.session or "", None, [first], skip_invalid=True)

        if settings.redact:  # an application's function must not run inside a store's job
            oldest()

        def visible(reader: Reader) -> int:
            at_least = 2 * len(history.questions) - 1 if self.remember else 0
            return resent.count_visible(reader, self.session or "", oldest(), at_least)

        def grow(grower: Grower, items: list[Item], record: list[Item]) -> list[Item]:
            return grower.for_history(items, history)

        calls = ToolCalls(schemas.names(settings))
        results = history.own_results(calls, history.last_step).values()
        told = [result.text for of_message in results for result in of_message]
        awaits_log = not logged and history.question == history.newest
        items, _ = self._step(history, self._query_in(history), visible, told, grow, awaits_log)
        return planned(items, history, schemas.guidance(settings), placement, calls)

    def next_step(
        self,
        query: str,
        visible: int | None,
        told: Iterable[str],
        restart: bool,
        last_session: bool,
        failed: str,
        logged: bool,
    ) -> Step:
        def grow(grower: Grower, items: list[Item], record: list[Item]) -> list[Item]:
            return grower.kept_by_host(items, record, restart, last_session, failed)

        awaits_log = bool(query) and not logged
        items, new = self._step(None, query, lambda _: visible, told, grow, awaits_log, restart)
        update = joined(*(item.text for item in new if item.kind == "update"))
        recalled = joined(*(item.text for item in new if item.kind in ("last_session", "recall")))
        guidance, stale = schemas.guidance(self.memory.settings), shown.is_stale(items)
        return Step(guidance, items[0].text, update, recalled, stale, new == items and not stale)

    def prompt(self, query: str, visible: int | None) -> Prompt:
        own = self.memory._runtime.live(self.memory._store, self.session)
        own.ran_without_memory, report = False, self.memory._store.reporter(self.session)
        try:
            return prompt(self.memory._apply_retention(), query, self.session, visible)
        except Exception as error:
            _go_without(own, report, error)
            return Prompt(schemas.guidance(self.memory.settings))

    def _step(
        self,
        history: History | None,
        query: str,
        visible: Callable[[Reader], int | None],
        told: Iterable[str],
        grow: Grow,
        awaits_log: bool,
        restart: bool = False,
    ) -> tuple[list[Item], list[Item]]:
        """The request's items, and those of them that are new.

        `awaits_log`: this step opens a turn whose question the transcript does not have yet.
        """
        store, live = self.memory._apply_retention(), self.live
        replies, live.replies = "\n".join([*live.replies, *told]), []
        report, own = store.reporter(self.session), self.memory._runtime.live(store, self.session)

        def job(reader: Reader) -> tuple[list[Item], list[Item], list[Item], Grower]:
            stored = shown.parsed(reader.shown(self.session)) if self.session is not None else []
            record = self._newest(stored, history)
            before = growing.in_request(store, record, history)
            erased = any(item.kind == "erased" for item in stored)
            grower = Grower(store, reader, self.session, asked, visible, replies, erased)
            grown = grow(grower, before, record)
            if not all(item.turn for item in grown):
                turn = self._turn(reader, awaits_log)
                grown = [item if item.turn else replace(item, turn=turn) for item in grown]
            return record, before, grown, grower

        try:
            asked = recall.prepare_turn(store, query, self.session, visible)
            record, before, items, grower = store.read(job)
        except Exception as error:
            _go_without(own, report, error)
            return self._without_store(history), []
        own.ran_without_memory = False
        grew = bool(before) and not restart and items[: len(before)] == before
        new = items[len(before) :] if grew else items
        live.saw_outside_text |= any(item.outside for item in new)
        if history is None or not history.is_answered:
            live.shown = [*record, *new] if grew else items
            self._save(new, rewrite=not grew, generation=items[-1].generation)
        if grower.lookups:
            report.recall("turn", (hit for hits in grower.lookups for hit in hits))
        return items, new

    def _turn(self, reader: Reader, awaits_log: bool) -> int:
        """`Item.turn` for this step."""
        last = None if self.session is None else reader.last(self.session)
        if last is None:
            return 1
        return last.seq + 1 if awaits_log else last.turn

    def _query_in(self, history: History) -> str:
        """What to recall for. A turn that has had its recall is not embedded again at each step."""
        if history.question is None or history.is_answered:
            return ""
        question = history.anchor(history.question)
        recalled = any(i.kind == "recall" and i.anchor == question for i in self.live.shown)
        in_mid_turn = history.question != history.newest
        return "" if recalled and in_mid_turn else history.messages[history.question].text

    def _newest(self, stored: list[Item], history: History | None) -> list[Item]:
        """The stored record, unless this process has one that the store lacks."""
        store, live = self.memory._store, self.live
        live.is_saved = live.is_saved and bool(growing.in_request(store, stored, history))
        if not live.is_saved and (own := growing.in_request(store, live.shown, history)):
            return own  # Other branches are dropped, since nothing checks them for erased text.
        live.is_saved = True
        return stored

    def _without_store(self, history: History | None) -> list[Item]:
        """What was shown before. With nothing, the profile will come as an update."""
        store, live = self.memory._store, self.live
        if not growing.in_request(store, live.shown, history):
            turn = history.anchor(history.turn_start) if history else None
            live.shown = [Item("profile", turn, setup=growing.setup(store)), Item("rebuilt", turn)]
            live.is_saved = False
        return growing.in_request(store, live.shown, history)

    def _save(self, new: list[Item], *, rewrite: bool, generation: str) -> None:
        session, live = self.session, self.live
        rewrite = rewrite or not live.is_saved
        items = live.shown if rewrite else new
        if not items:
            return
        live.is_saved = False
        # A stale copy may hold erased text, which must not reach the store again.
        if session is None or not self.remember or (items is not new and shown.is_stale(items)):
            return

        def job(reader: Reader, changes: Changes) -> bool:
            if live.saw_outside_text and not gaps.is_marked(reader, session):
                gaps.mark(changes, session)
            if reader.generation() != generation:  # Likewise, an erasure may have come between.
                return False
            if rewrite:
                changes.clear_shown.add(session)
            past = shown.retired(reader.shown(session), items) if rewrite else []
            changes.shown[session] = [*past, *(item.to_record() for item in items)]
            return True

        try:
            live.is_saved = self.memory._store.write(job)
        except Exception as error:
            log.warning("What this session was shown could not be stored: %s", error)
            self.memory._store.reporter(session).outage("log", error)


def _go_without(live: LiveSession, report: Reporter, error: Exception) -> None:
    log.warning("Memory could not be read, so this step goes without it: %s", error)
    live.ran_without_memory = True
    report.outage("recall", error)
