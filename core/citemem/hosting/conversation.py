"""One session of one user, as an adapter drives it."""

import logging
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any, Self, TypeVar

from citemem.errors import InvalidInput, StoreError
from citemem.hosting import prepare
from citemem.hosting.capture import Capture, Notify
from citemem.hosting.plan import Placement, Plan, Step, joined, planned
from citemem.hosting.showing import Showing
from citemem.memory import Memory
from citemem.model.entry import Hit
from citemem.model.json_object import Json
from citemem.model.message import Message
from citemem.prompt.build import Prompt, prompt, still_visible
from citemem.protocols.store import Reader
from citemem.tools import schemas
from citemem.tools.handlers import Call
from citemem.tools.replies import Reply
from citemem.transcripts import resent
from citemem.transcripts.history import History
from citemem.transcripts.normalize import ToolCalls, holds_outside_text
from citemem.transcripts.shown import is_stale

T = TypeVar("T")
log = logging.getLogger("citemem")
PINNED = (
    "session",
    "user",
    "project",
    "remember",
    "parent",
    "delegated",
    "timezone",
    "tool_prefix",
)
_SEEN_WITHIN = 400
_REPLIES_KEPT = 50
_ADDED = (("update",), ("last_session", "recall"))
_READING_ACTIONS = ("search", "list")


@dataclass(frozen=True)
class Conversation:
    """One session of one user. With no session nothing is logged, and saves are uncited.

    A message may be an `Incoming`, or in a provider's or LangChain's own shape.
    """

    memory: Memory
    session: str | None
    remember: bool
    parent: str | None
    delegated: bool
    flush: Callable[[], None]
    """`Host.flush`, for an adapter that holds only the conversation."""
    _notify: Notify

    def tools(self) -> list[schemas.Tool]:
        return self.memory.tools()

    def pinned(self) -> Json:
        """Whose conversation this is, as JSON, for a host to keep until `Host.resume`."""
        memory, zone = self.memory, self.memory.settings.timezone
        whose = self.session, memory.user, memory.project, self.remember, self.parent
        how = self.delegated, zone and _zone_name(zone), memory.settings.tool_prefix
        return dict(zip(PINNED, (*whose, *how), strict=True))

    def beside(self, other_tools: Iterable[str | None], *, rename: bool = True) -> Self:
        """The conversation, with a prefix on its tools if one of the host's has the same name.

        It warns of such a clash. For a host that cannot `rename` tools, it raises instead.
        """
        if not (taken := set(schemas.names(self.memory.settings)).intersection(other_tools)):
            return self
        prefix = f"citemem_{self.memory.settings.tool_prefix}"
        clash = f"Another tool is named {min(taken)}, as one of citemem's is."
        if not rename:
            raise InvalidInput(f'{clash} Rename citemem\'s with Memory(tool_prefix="{prefix}").')
        warnings.warn(f'{clash} This run uses tool_prefix="{prefix}".', stacklevel=2)
        return replace(self, memory=self.memory.with_settings(tool_prefix=prefix))

    def named_after(self, messages: Iterable[object]) -> Self:
        """With no session, the conversation in one that is named after the first user message.

        If that has been trimmed away, it is the recent session that holds the end of the history.
        """
        if self.session is not None or not (history := History.of(messages)):
            return self
        first, end = next(iter(history.questions), 0), history.question or 0
        name = resent.derived_name(self._capture.drafts([history.messages[first]]))
        tail = self._capture.drafts(history.messages[:end][-resent.TAIL :])
        found = self._read(lambda reader: resent.session_ending_with(reader, tail, name))
        return replace(self, session=found or name)

    def log(self, messages: Iterable[object], *, history: bool = False) -> None:
        """Logs new messages. If the store fails, they wait for the next call."""
        if self.session is not None and self.remember:
            self._capture.log(messages, history=history)

    def sync(self, messages: Iterable[object], *, withheld: int = 0) -> None:
        """Logs what is new in the host's whole history, which may have been trimmed or edited.

        This process leaves out the turns that it ran with `remember=False`. For a host that knows
        of such turns itself, `withheld` leaves out those that start in the first so many messages.
        """
        if self.session is None or not (history := History.of(messages)):
            return
        if self.remember:
            self._capture.sync(history, withheld)
        else:
            self._capture.withhold(history)

    def prepare(self, messages: Iterable[object]) -> list[Any]:
        """Logs what is new in a history, and returns the list to send. Call it before each request.

        The list has the shape of OpenAI's Chat or Responses API, or Anthropic's. What comes back
        always opens with a system message, and begins with the list that came back the last time.
        """
        given = prepare.plain(messages, schemas.guidance(self.memory.settings))
        self.sync(history := History(given))
        return prepare.prepared(given, self.plan(history))

    def plan(self, messages: Iterable[object], *, placement: Placement = "system") -> Plan:
        """What to add to the messages that a model is about to be sent. It logs nothing."""
        if not (history := History.of(messages)):
            return Plan(self.prompt().system)
        # Conversations without a session are told apart by their first user message.
        opening = history.anchor(next(iter(history.questions), 0))
        showing = self._showing(self.session or f"\0{opening.checksum}")
        calls = ToolCalls(schemas.names(self.memory.settings))
        told = history.own_results(calls, history.last_step).values()

        def skip(reader: Reader) -> tuple[str, int] | None:
            oldest = self._capture.drafts([history.messages[opening.position]])
            at_least = 2 * len(history.questions) - 1 if self.remember else 0
            visible = resent.count_visible(reader, self.session or "", oldest, at_least)
            return still_visible(reader, self.session, visible)

        replies = [result.text for results in told for result in results]
        items, _ = showing.step(history, showing.query_in(history), skip, replies, restart=False)
        return planned(items, history, schemas.guidance(self.memory.settings), placement, calls)

    def next_step(
        self,
        query: str = "",
        *,
        visible: int | None = None,
        restart: bool = False,
        told: Iterable[str] = (),
        last_session: bool = False,
        failed: str = "",
    ) -> Step:
        """What is new for a model, in a host that keeps in its history whatever it is given.

        `query` is the user's text, on a turn's first step. `restart` says that the host has dropped
        all that it was given. `told` has the results of memory's tools that another process ran.
        `last_session` adds to the recall where the project's last session stopped.
        `failed` is the output of a command that has just failed, if it is not logged yet.
        """

        def skip(reader: Reader) -> tuple[str, int] | None:
            return still_visible(reader, self.session, visible)

        items, new = self._showing(self.session).step(
            None, query, skip, told, restart, last_session, failed
        )
        update, recall = (joined(*(i.text for i in new if i.kind in kinds)) for kinds in _ADDED)
        guidance = schemas.guidance(self.memory.settings)
        is_first = new == items and not is_stale(items)
        return Step(guidance, items[0].text, update, recall, is_stale(items), is_first)

    def prompt(self, query: str = "", visible: int | None = None) -> Prompt:
        """What a new session would be told now. It changes with memory, unlike a `plan`.

        `visible` is how many of the session's latest messages the model can still see; None is all.
        """
        try:
            return prompt(self.memory._apply_retention(), query, self.session, visible)
        except Exception as error:
            log.warning("Memory could not be read, so this step goes without it: %s", error)
            return Prompt(schemas.guidance(self.memory.settings))

    def call(
        self,
        name: str,
        arguments: object,
        seen: Iterable[object] = (),
        *,
        log_turn: bool = False,
        approved: bool = False,
        outside: bool = False,
    ) -> Reply:
        """Runs one of the tools. `seen` is what the model has read, if not all of it is logged.

        `log_turn` is for a host that logs nothing else: a save logs the last turn, to cite it.
        `approved` says that the user saw this call and agreed to it, and `outside` that the model
        may have read things that citemem was not given.
        """
        store, runtime = self.memory._store, self.memory._runtime
        try:
            history = History(seen if self._writes(name, arguments) else ())
            if log_turn:
                self.log(history.messages[history.question or 0 : -1])
            waiting = runtime.retry_queue.send((store.scope, self.session))
            live = runtime.live(store, self.session)
            unlogged = [*live.unlogged, *waiting]
            unlogged += self._unless_logged(history)
            call = Call(store, self.session, self.remember, unlogged, True, outside, approved)
            reply = call.run(name, arguments)
            live.replies = [*live.replies[-_REPLIES_KEPT:], reply.text]
            return reply
        except Exception as error:
            log.warning("The %s tool failed: %s", name, error, exc_info=True)
            return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)

    def search(self, query: str, limit: int, kinds: Sequence[str] | None = None) -> list[Hit]:
        """For a host's retriever. It finds nothing while the store is failing."""
        try:
            return self.memory.search(query, limit, kinds=kinds, wait=False)
        except StoreError as error:
            log.warning("Memory could not be searched: %s", error)
            return []

    def latest(self, count: int) -> list[Message] | None:
        """The transcript's last messages. None if this run writes none, or it cannot be read."""
        session = self.session
        if session is None or not self.remember or not self.memory.settings.keeps_transcripts:
            return None

        def job(reader: Reader) -> list[Message]:
            last = reader.last(session)
            found = reader.messages(session, last.seq - count + 1) if last else []
            return [m for m in found if not m.hidden and reader.scope.sees(m.project)]

        return self._read(job)

    @property
    def _capture(self) -> Capture:
        return Capture(self.memory, self.session or "", self.parent, self.delegated, self._notify)

    def _showing(self, name: str | None) -> Showing:
        live = self.memory._runtime.live(self.memory._store, name)
        return Showing(self.memory, self.session, self.remember, live)

    def _writes(self, name: str, arguments: object) -> bool:
        action = arguments.get("action") if isinstance(arguments, dict) else None
        may_write = any(tool.writes for tool in self.memory.tools() if tool.name == name)
        return may_write and str(action).strip().lower() not in _READING_ACTIONS

    def _unless_logged(self, history: History) -> list[Message]:
        """What the model has read, unless the transcript has all the outside text in it."""
        # Nobody knows what a summary was made from.
        seen = self._capture.drafts(
            {"role": "tool", "content": message.text} if message.speaker == "summary" else message
            for message in history.messages[-_SEEN_WITHIN:]
        )
        if not seen or self.session is None:
            return seen
        stored = self._read(lambda reader: reader.fingerprints(self.session or ""))
        held = {fingerprint.content_hash for fingerprint in stored or ()}
        outside = {m.fingerprint.content_hash for m in seen if holds_outside_text(m)}
        return [] if held and outside <= held else seen

    def _read(self, job: Callable[[Reader], T]) -> T | None:
        """None if the store fails, since the turn must go on."""
        try:
            return self.memory._store.read(job)
        except Exception as error:
            log.warning("The transcript could not be read: %s", error)
            return None


def _zone_name(zone: tzinfo) -> str:
    return getattr(zone, "key", None) or f"{datetime.now(zone):%z}"
