"""Deciding what each step adds to a session's record, so that a request only grows.

Providers cache by prefix, and some refuse a model's reasoning once anything before it has changed.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from citemem.entries import exposure
from citemem.model.ids import digest
from citemem.prompt import recall, updates
from citemem.prompt.last_session import last_session
from citemem.render.profile import profile
from citemem.text.failures import has_failed
from citemem.text.measure import size
from citemem.tools.schemas import guidance, names
from citemem.transcripts import gaps, shown
from citemem.transcripts.shown import Item
from citemem.transcripts.tool_calls import ToolCalls

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from citemem.model.entry import Hit
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore
    from citemem.transcripts.history import Anchor, History

_TURNS_OF_RECALL = 16
"""A session's budget for recall, unless it is set, in turns' budgets."""
_PARALLEL_CALLS = 8
_SHARE_OF_REST = 4
"""A turn may spend a quarter of what is left, so that recall thins out before it stops."""
_USEFUL_BYTES = 512
_EMPTY_TURNS_KEPT = 32
"""A host that goes back further than this many turns without recall has its request rebuilt."""


def setup(store: ScopedStore) -> str:
    return digest(store.scope.project, guidance(store.settings))


def in_request(store: ScopedStore, record: list[Item], history: History | None) -> list[Item]:
    """The items that belong to this request: a record also has those of abandoned branches.

    There are none if the profile does not belong, as after a compaction.
    """

    def belongs(item: Item) -> bool:
        if history is None or item.anchor is None:
            return history is None and item.anchor is None
        return history.has(item.anchor)

    if not record or record[0].setup != setup(store) or not belongs(record[0]):
        return []
    return list(filter(belongs, record))


@dataclass(eq=False, repr=False)
class Grower:
    """One step's view of memory. Its methods take a request's items, and return the next ones."""

    store: ScopedStore
    reader: Reader
    session: str | None
    turn: recall.Turn | None
    visible: Callable[[Reader], int | None]
    """Counts the session's latest messages that the model can still see. Recall leaves them out."""
    told: str
    """What memory's tools have answered since the last step."""
    erased: bool
    """Whether an erasure took the stored record."""
    lookups: list[list[Hit]] = field(default_factory=list)
    """What each of this step's looks in memory found to show."""

    def kept_by_host(
        self,
        items: list[Item],
        record: list[Item],
        restart: bool,
        with_last_session: bool,
        failed: str,
    ) -> list[Item]:
        """For a host that keeps in its own history whatever it is given."""
        if restart or not items:
            fresh = self._profile(None)
            lines = [updates.REMOVED if self.erased or shown.is_stale(record) else ""]
            # Unless it has restarted, the host still has the profile of a record that is now lost.
            lost = bool(record) and not restart
            text = updates.block([*lines, fresh.text] if lost else lines)
            withdrawn = ["profile"] if lost else []
            items = [fresh, Item("update", None, text, fresh.generation, withdrawn=withdrawn)]
        items = [*items, *filter(None, [self._update(items, None)])]
        if with_last_session:
            text, hits = last_session(self.reader, self.store.settings, self.session)
            items.append(self._showing("last_session", None, text, hits))
        if made := self._known_fix(items, None, failed or self._logged_failures()):
            items.append(made)
        made = self._recall(items, None)
        return [*items, made] if made.text else items

    def for_history(self, items: list[Item], history: History) -> list[Item]:
        """For a host that sends its plain history at each step."""
        turn, newest = history.anchor(history.turn_start), history.anchor(history.newest)
        if not items or self._starts_again(items[0], history):
            items = [self._profile(turn), self._rebuilt(turn, 0, clears_results=self.erased)]
        if history.is_answered:
            return items

        update = self._update(items, newest)
        if turn == newest and shown.is_stale(both := [*items, *filter(None, [update])]):
            items, update = self._without_withdrawn(both, history), None
        if turn == newest and (unserved := _first_unserved_turn(items, history)) is not None:
            items = [*items, self._rebuilt(turn, unserved)]
        if turn == newest:
            items = self._without_old_empty_turns(items)
        items = [*items, update] if update else items

        is_retry = any(item.kind == "recall" and item.anchor == newest for item in items)
        if history.question != history.newest and not is_retry:
            output = _failures(history.outside_results(ToolCalls(names(self.store.settings))))
            items = [*items, *filter(None, [self._known_fix(items, newest, output)])]

        if history.question is not None:
            question = history.anchor(history.question)
            if not any(item.kind == "recall" and item.anchor == question for item in items):
                items = [*items, replace(self._recall(items, question), late=question != newest)]
        return items

    def _starts_again(self, first: Item, history: History) -> bool:
        """Whether a new conversation opens with the very words that an earlier one did."""
        return history.is_opening and first.asked != self._last_asked()

    def _without_withdrawn(self, items: list[Item], history: History) -> list[Item]:
        """A fresh profile stands for all updates, and recall that is still good stays in place."""
        turn = history.anchor(history.turn_start)
        said_to_change = (item for item in items if item.kind == "update" and item.text)
        outdated = {name for item in said_to_change for name in [*item.withdrawn, *item.entries]}
        fresh = self._profile(turn)
        changed = [history.turn_start if fresh.text == items[0].text else 0]
        kept = [fresh]
        for item in items[1:]:
            is_good = item.kind == "recall" and outdated.isdisjoint([*item.entries, *item.messages])
            if is_good or item.kind == "rebuilt":
                kept.append(item)
            elif item.text and item.anchor:
                changed.append(item.anchor.position)
        notice = Item("update", turn, updates.block([updates.REMOVED]), fresh.generation)
        return [*kept, self._rebuilt(turn, min(changed), clears_results=True), notice]

    def _without_old_empty_turns(self, items: list[Item]) -> list[Item]:
        """Keeps a long session's record short. A rebuild that changes nothing stands for them."""
        empty = [item for item in items if item.kind == "recall" and not item.text]
        if len(empty) < 2 * _EMPTY_TURNS_KEPT or not (first := empty[-_EMPTY_TURNS_KEPT].anchor):
            return items
        dropped = {id(item) for item in empty[:-_EMPTY_TURNS_KEPT]}
        kept = [item for item in items if id(item) not in dropped]
        return [*kept, self._rebuilt(first, first.position)]

    def _profile(self, anchor: Anchor | None) -> Item:
        made = profile(self.reader, self.store.settings)
        entries = {key: (id, digest(line)) for key, (id, line) in made.shown.items()}
        item = Item("profile", anchor, str(made), self.reader.generation(), entries)
        return replace(item, setup=setup(self.store), asked=self._last_asked())

    def _rebuilt(self, turn: Anchor, first_change: int, *, clears_results: bool = False) -> Item:
        item = Item("rebuilt", turn, generation=self.reader.generation())
        return replace(item, first_change=first_change, clears_results=clears_results)

    def _update(self, items: list[Item], anchor: Anchor | None) -> Item | None:
        return updates.since(self.store, self.reader, items, self.told, anchor)

    def _recall(self, items: list[Item], anchor: Anchor | None) -> Item:
        settings, generation = self.store.settings, self.reader.generation()
        if self.turn is None:
            return Item("recall", anchor, generation=generation)
        whole = settings.max_session_recall_bytes
        whole = _TURNS_OF_RECALL * settings.max_recall_bytes if whole is None else whole
        left = whole - sum(size(item.text) for item in items if item.kind == "recall")
        # The last session's lines are cut short, so recall may still bring those messages.
        items = [item for item in items if item.kind != "last_session"]
        text, hits = recall.recall(
            self.store,
            self.reader,
            self.turn,
            skip=self._skip(),
            shown={*shown.known_entries(items), *shown.known_messages(items)},
            budget=min(settings.max_recall_bytes, left, max(left // _SHARE_OF_REST, _USEFUL_BYTES)),
        )
        return self._showing("recall", anchor, text, hits)

    def _showing(self, kind: shown.Kind, anchor: Anchor | None, text: str, hits: list[Hit]) -> Item:
        self.lookups.append(hits)
        reader, settings = self.reader, self.store.settings
        item = Item(kind, anchor, text, reader.generation(), *updates.hashes(hits, settings))
        if not hits or self.session is None or gaps.is_marked(reader, self.session):
            return item
        return replace(item, outside=exposure.any_outside(reader, settings, hits))

    def _known_fix(self, items: list[Item], anchor: Anchor | None, output: str) -> Item | None:
        settings = self.store.settings
        if not output or settings.is_plain:
            return None
        from citemem.prompt.known_fix import known_fix  # most steps have no failure

        recalled = [item for item in items if item.kind == "recall"]
        known = {*shown.known_entries(recalled), *shown.known_messages(recalled)}
        text, hits = known_fix(self.store, self.reader, output, skip=self._skip(), shown=known)
        return self._showing("recall", anchor, text, hits) if text else None

    def _logged_failures(self) -> str:
        """Of the tool results that the transcript ends with."""
        last = None if self.session is None else self.reader.last(self.session)
        if last is None or last.role != "tool" or self.turn:
            return ""
        tail = reversed(self.reader.messages(last.session, last.seq - _PARALLEL_CALLS))
        return _failures((m.name, m.text) for m in takewhile(lambda m: m.role == "tool", tail))

    def _skip(self) -> tuple[str, int] | None:
        return recall.still_visible(self.reader, self.session, self.visible(self.reader))

    def _last_asked(self) -> int:
        last = None if self.session is None else self.reader.last(self.session, "user")
        return last.seq if last else 0


def _failures(results: Iterable[tuple[str | None, str]]) -> str:
    return "\n".join(output for tool, output in results if has_failed(tool, output))


def _first_unserved_turn(items: list[Item], history: History) -> int | None:
    """The first turn that the model answered in a request that these items cannot reproduce."""
    anchored = [(item, item.anchor.position) for item in items if item.anchor]
    rebuilt_at = max((at for item, at in anchored if item.kind == "rebuilt"), default=0)
    served = {at for item, at in anchored if item.kind == "recall" and not item.late}
    since = history.questions[bisect_left(history.questions, rebuilt_at) :]
    return next((at for at in since if at not in served and history.is_answered_at(at)), None)
