"""One session of one user, as an adapter drives it."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from citemem.errors import StoreError
from citemem.hosting.capture import Capture, Notify
from citemem.hosting.plan import Edit, Placement, Plan, joined
from citemem.memory import Memory
from citemem.model.entry import Hit
from citemem.model.message import Message
from citemem.prompt.build import Prompt, prompt
from citemem.protocols.store import Reader
from citemem.tools import schemas
from citemem.tools.handlers import Call, Reply
from citemem.transcripts import resent
from citemem.transcripts.history import History
from citemem.transcripts.normalize import holds_outside_text

T = TypeVar("T")
log = logging.getLogger("citemem")
_SEEN_WITHIN = 400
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

    def named_after(self, messages: Iterable[object]) -> Self:
        """With no session, the conversation in one that is named after the first user message.

        If that has been trimmed away, it is the recent session that holds the end of the history.
        """
        if self.session is not None or not (history := History(messages)):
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
        if self.session is None or not (history := History(messages)):
            return
        if self.remember:
            self._capture.sync(history, withheld)
        else:
            self._capture.withhold(history)

    def plan(self, messages: Iterable[object], *, placement: Placement = "system") -> Plan:
        """What to add to the messages that a model is about to be sent."""
        history = History(messages)
        if (question := history.question) is None:
            return Plan(self.prompt().system)
        questions, session = history.questions, self.session or ""
        oldest = self._capture.drafts([history.messages[questions[0]]])
        at_least = 2 * len(questions) - 1 if self.remember else 0
        visible = self._read(lambda r: resent.count_visible(r, session, oldest[-1], at_least))
        answered = history.messages[-1].speaker == "assistant"
        made = self.prompt("" if answered else history.messages[question].text, visible)
        in_system = {"system": 2, "message": 1, "user": 0}[placement]
        texts = [made.guidance, made.profile, made.recall]
        beside = joined(*texts[in_system:])
        return Plan(joined(*texts[:in_system]), {question: Edit(beside)} if beside else {})

    def prompt(self, query: str = "", visible: int | None = None) -> Prompt:
        """The profile is current at each call. Recall is made once for a user turn.

        `visible` is how many of the session's latest messages the model can still see; None is all.
        """
        memory = self.memory
        recalled = memory._runtime.recalled if self.remember else None
        try:
            return prompt(
                memory._apply_retention(), query, self.session, visible, recalled=recalled
            )
        except Exception as error:
            log.warning("Memory could not be read, so this step goes without it: %s", error)
            return Prompt(schemas.guidance(memory.settings))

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
            unlogged = [*runtime.live(store, self.session).unlogged, *waiting]
            unlogged += self._unless_logged(history)
            call = Call(store, self.session, self.remember, unlogged, True, outside, approved)
            return call.run(name, arguments)
        except Exception as error:
            log.warning("The %s tool failed: %s", name, error, exc_info=True)
            return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)

    def search(self, query: str, limit: int, kinds: Sequence[str] | None = None) -> list[Hit]:
        """For a host's retriever. It finds nothing while the store is failing."""
        try:
            return self.memory.search(query, limit, kinds=kinds)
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
