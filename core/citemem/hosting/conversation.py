"""One session of one user, as an adapter drives it."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from citemem.errors import InvalidInput, RedactError, StoreError
from citemem.hosting import admission
from citemem.hosting.capture import Capture, Notify
from citemem.hosting.plan import Placement, Plan, Step
from citemem.hosting.showing import Showing
from citemem.memory import Memory
from citemem.model.entry import Hit
from citemem.model.json_object import Json
from citemem.model.message import Message
from citemem.prompt.build import Prompt
from citemem.redaction import Redactor
from citemem.runtime.live_session import LiveSession
from citemem.scoping.projects import Directory
from citemem.tools import schemas
from citemem.transcripts.history import History

if TYPE_CHECKING:
    from citemem.tools.replies import Reply

log = logging.getLogger("citemem")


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
    handoffs: tuple[str, ...] = ()
    """Tools that only pass the turn to another agent, and so bring in no outside text."""
    own_turns: int | None = None
    """For a host that cannot mark withheld turns: only so many of a history's last are logged."""
    _unplaced: Directory | None = None
    """Its directory, if the store was failing and could not tell the project. Each call asks."""

    @property
    def ran_without_memory(self) -> bool:
        """Whether the session's latest step in this process went on without recall or updates."""
        return self._live.ran_without_memory

    def tools(self) -> list[schemas.Tool]:
        return self.memory.tools()

    def pinned(self) -> Json:
        """Whose conversation this is, as JSON, for a host to keep until `Host.resume`."""
        zone = self.memory.settings.timezone
        return {
            "session": self.session,
            "user": self.memory.user,
            "project": self.memory.project,
            "remember": self.remember,
            "parent": self.parent,
            "delegated": self.delegated,
            "timezone": zone and (getattr(zone, "key", None) or f"{datetime.now(zone):%z}"),
            "tool_prefix": self.memory.settings.tool_prefix,
            **({"project": None, "directory": self._unplaced.path} if self._unplaced else {}),
        }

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
        if self.session is not None or not (history := self._history(messages)):
            return self
        return replace(self, session=self._capture.name_for(history))

    def read(self, messages: Iterable[object]) -> Iterable[object]:
        """A history as it is now, to give to several calls. Each would otherwise go through it."""
        return self._history(messages)

    def log(self, messages: Iterable[object], *, history: bool = False) -> None:
        """Logs new messages. If the store fails, they wait for the next call."""
        if self.session is None:
            return
        if not self.remember:  # A later turn must not take the transcript for complete.
            self._live.saw_outside_text = True
        elif history:
            capture, past = self._capture, self._history(messages)
            admission.check_past(capture, past)
            capture.log_history(past)
        else:
            self._capture.log(messages)

    def admit(self, messages: Iterable[object], *, claim: bool = True) -> None:
        """Raises `ScopeError` if a history is another user's. `sync` and `prepare` do this too.

        It records whose the history is, unless the new text is unchecked: `claim=False`.
        """
        if self.session is not None and (history := self._history(messages)):
            admission.admit(self._capture, history, remember=self.remember, claim=claim)

    def sync(self, messages: Iterable[object], *, last_withheld: object = None) -> None:
        """Logs what is new in the host's whole history, which may have been trimmed or edited.

        It leaves out turns that this process ran with `remember=False`, or whose stamps say so. A
        host that knows of one may give its last message's id, and nothing up to there is logged.
        """
        if self.session is not None and (history := self._history(messages)):
            admission.admit(capture := self._capture, history, remember=self.remember, claim=True)
            if self.remember:
                capture.sync(history, last_withheld, self.own_turns)

    def prepare(
        self,
        messages: Iterable[object],
        *,
        read_as: Callable[[Any], object] | None = None,
        log: bool = True,
    ) -> list[Any]:
        """Logs what is new in a history, and returns the list to send. Call it before each request.

        The list has the shape of OpenAI's Chat or Responses API, or Anthropic's. What comes back
        always opens with a system message, and begins with the list that came back the last time.
        `read_as` gives the message to read in each one's place, as for a host's own summary.
        `log=False` leaves the logging to a later call, as while a guardrail checks the input.
        """
        from citemem.hosting import prepare

        given = prepare.plain(messages, schemas.guidance(self.memory.settings))
        history = self._history(map(read_as, given) if read_as else given)
        if log:
            self.sync(history)
        else:
            self.admit(history, claim=False)
        return prepare.prepared(given, self.plan(history, logged=log))

    def plan(
        self,
        messages: Iterable[object],
        *,
        placement: Placement = "system",
        logged: bool = True,
        admit: bool = False,
    ) -> Plan:
        """What to add to the messages that a model is about to be sent. It logs nothing.

        `logged=False` says that the transcript does not have the user's last message yet. `admit`
        calls that method first, for a host that does not `sync`.
        """
        if not (history := self._history(messages)):
            return Plan(self.prompt().system)
        if admit:
            self.admit(history)
        plan = self._showing.plan(history, placement, logged)
        return plan.without(admission.refused_positions(self._capture, history))

    def next_step(
        self,
        query: str = "",
        *,
        visible: int | None = None,
        restart: bool = False,
        told: Iterable[str] = (),
        last_session: bool = False,
        failed: str = "",
        logged: bool = False,
    ) -> Step:
        """What is new for a model, in a host that keeps in its history whatever it is given.

        `query` is the user's text, on a turn's first step. `restart` says that the host has dropped
        all that it was given. `told` has the results of memory's tools that another process ran.
        `last_session` adds to the recall where the project's last session stopped.
        `failed` is the output of a command that has just failed, if it is not logged yet.
        `logged` says that the transcript already has the query.
        """
        return self._showing.next_step(query, visible, told, restart, last_session, failed, logged)

    def prompt(self, query: str = "", visible: int | None = None) -> Prompt:
        """What a new session would be told now. It changes with memory, unlike a `plan`.

        `visible` is how many of the session's latest messages the model can still see; None is all.
        """
        return self._showing.prompt(query, visible)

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
        from citemem.hosting import calling

        return calling.call(
            self._capture,
            name,
            arguments,
            seen,
            remember=self.remember,
            log_turn=self.log if log_turn else None,
            approved=approved,
            outside=outside,
        )

    def search(
        self, query: str, limit: int, kinds: Sequence[str] | None = None, **filters: Any
    ) -> list[Hit]:
        """For a host's retriever. It finds nothing while the store is failing."""
        try:
            return self._placed().search(query, limit, kinds=kinds, wait=False, **filters)
        except (StoreError, RedactError) as error:
            log.warning("Memory could not be searched: %s", error)
            self.memory._store.reporter(self.session).outage("search", error)
            return []

    def latest(self, count: int) -> list[Message] | None:
        """The transcript's last messages. None if this run writes none, or it cannot be read."""
        keeps = self.remember and self.memory.settings.keeps_transcripts
        return self._capture.latest(count) if keeps and self.session is not None else None

    def _history(self, messages: Iterable[object]) -> History:
        if isinstance(messages, History):
            return messages
        latest, key = self.memory._runtime.histories, (self.memory.user, self.session)
        return latest.set(key, History(messages, latest.get(key), self._redactor))

    @property
    def _redactor(self) -> Redactor:
        return self.memory.settings.redact.caching(self.memory.user, self.session or "")

    def _placed(self) -> Memory:
        """While the project is still unknown, every job on this view raises `StoreError`."""
        try:
            return self.memory._in(self._unplaced) if self._unplaced else self.memory
        except StoreError:
            return self.memory

    @property
    def _live(self) -> LiveSession:
        return self.memory._runtime.live(self._placed()._store, self.session)

    @property
    def _capture(self) -> Capture:
        whose = self.memory, self.session or "", self.parent, self.delegated
        return Capture(*whose, self.handoffs, self._notify, self._placed)

    @property
    def _showing(self) -> Showing:
        return Showing(self._placed(), self.session, self.remember)
