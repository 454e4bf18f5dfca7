"""One run of an agent over OpenAI's Responses items, whose text a guardrail may yet block."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from citemem.errors import ScopeError
from citemem.hosting import admission
from citemem.hosting.conversation import Conversation
from citemem.hosting.plan import joined
from citemem.protocols.store import Reader
from citemem.transcripts.history import History

_RECENT_SESSIONS = 200


class RunHistory:
    """For a host that sends the whole history. It logs only when told to, and may use the store."""

    def __init__(
        self, talk: Conversation, read_as: Callable[[Any], Any], *, resumed: bool = False
    ) -> None:
        """`read_as` gives the message to read in each item's place.

        A `resumed` run goes on with a turn, and is not remembered if that was not.
        """
        self.talk, self._read_as, self._resumed = talk, read_as, resumed
        self.items: list[Any] = []
        """Up to the end of the last request."""
        self.reply: list[Any] = []
        """The model's reply to that."""
        self.reply_id: str | None = None
        self.has_unseen_past = False
        """Whether the model has read more than `seen`."""

    def request(self, system: str, items: list[Any], *, log: bool) -> tuple[str, list[Any]]:
        """The instructions and items to send."""
        self.talk = self.talk.named_after(map(self._read_as, items))
        if self._resumed and not self.items and self._began_withheld(items):
            self.talk = replace(self.talk, remember=False)
        self.items, self.reply = list(items), []
        opening = {"role": "system", "content": system}
        opening, *sent = self.talk.prepare([opening, *items], read_as=self._read_as, log=log)
        return opening["content"], sent

    def seen(self) -> list[Any]:
        return list(map(self._read_as, self._said(True)))

    def log(self, *, with_reply: bool) -> None:
        # The system message keeps each position as it was in the request.
        opening = {"role": "system", "content": ""}
        self.talk.sync([opening, *map(self._read_as, self._said(with_reply))])

    def withhold(self, input: list[Any]) -> None:
        """For a run whose `input` was blocked. Its host may have stored that, and resend it."""
        for items in (input, self.items):
            said = list(map(self._read_as, items))
            with suppress(ScopeError):  # The run itself has been refused.
                replace(self.talk, remember=False).named_after(said).admit(said, claim=False)

    def _began_withheld(self, items: list[Any]) -> bool:
        talk, history = self.talk, History(map(self._read_as, items))

        def lacks_question(reader: Reader) -> bool:
            return not admission.is_logged(reader, talk._capture, history, history.questions[-1:])

        return talk.memory.settings.keeps_transcripts and bool(talk._capture.read(lacks_question))

    def _said(self, with_reply: bool) -> list[Any]:
        return [*self.items, *self.reply] if with_reply else self.items


class ServerHistory(RunHistory):
    """For a history that the provider keeps, so that each request holds only what is new."""

    def __init__(
        self,
        talk: Conversation,
        read_as: Callable[[Any], Any],
        conversation_id: str | None,
        previous_response_id: str | None,
    ) -> None:
        super().__init__(talk, read_as)
        self._conversation_id, self._previous_id = conversation_id, previous_response_id
        self.has_unseen_past = bool(conversation_id or previous_response_id)
        self._logged = 0

    def request(self, system: str, items: list[Any], *, log: bool) -> tuple[str, list[Any]]:
        is_first = not self.items
        if is_first:
            self._open()
        self.items, self.reply = [*self.items, *self.reply, *items], []
        if log:
            self.log(with_reply=False)
        new = History(items)
        query = "" if new.question is None else new.messages[new.question].text
        restart = is_first and not self.has_unseen_past
        step = self.talk.next_step(query, restart=restart, logged=log)
        added = [{"role": "user", "content": step.text}] if step.text else []
        return joined(system, step.system), [*items, *added]

    def log(self, *, with_reply: bool) -> None:
        new = list(map(self._read_as, self._said(with_reply)[self._logged :]))
        if not new:  # as when the run was refused
            return
        self._logged += len(new)
        if with_reply and self.reply_id and not self._conversation_id:
            new[-1] = {**new[-1], "id": self.reply_id}  # The next run finds the session by this.
        if id := self._conversation_id or (with_reply and self.reply_id):
            admission.claim_id(self.talk.memory, id, remember=self.talk.remember)
        self.talk.log(new)

    def withhold(self, input: list[Any]) -> None:
        """Nothing is resent, so nothing need be known again."""

    def _open(self) -> None:
        for id in filter(None, [self._conversation_id, self._previous_id]):
            admission.check_id(self.talk.memory, id)
        session = self._conversation_id or self.talk.session or self._session_of_previous()
        self.talk = replace(self.talk, session=session or f"responses-{uuid4().hex[:12]}")

    def _session_of_previous(self) -> str | None:
        ids = [str(self._previous_id)]

        def job(reader: Reader) -> str | None:
            recent = (session.id for session in reader.sessions(_RECENT_SESSIONS))
            return next((id for id in recent if reader.messages_with_ids(id, ids)), None)

        return self.talk._capture.read(job) if self._previous_id else None
