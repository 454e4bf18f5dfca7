"""A session's latest messages, for a host that keeps no history of its own."""

from collections import deque

from citemem.hosting.conversation import Conversation
from citemem.hosting.plan import joined
from citemem.transcripts.providers import Incoming


class Window:
    def __init__(self, talk: Conversation, size: int) -> None:
        self.talk, self._size = talk, size
        self._own: deque[Incoming] = deque(maxlen=size)
        """Stands in for the transcript when none is written, or it cannot be read."""
        self._cleared_up_to = 0

    def messages(self) -> list[Incoming]:
        """What the user and the assistant said."""
        if (stored := self.talk.latest(self._size)) is None:
            return list(self._own)
        shown = (m for m in stored if m.seq > self._cleared_up_to and m.role != "tool")
        return [{"role": message.role, "content": message.text} for message in shown]

    def known(self, query: str, visible: int) -> str:
        """The profile, and recall for `query` from beyond the `visible` latest messages."""
        prompt = self.talk.prompt(query, visible)
        return joined(prompt.profile, prompt.recall)

    def add(self, asked: str, answer: str) -> None:
        """Logs one turn."""
        turn = [Incoming(role="user", content=asked), Incoming(role="assistant", content=answer)]
        self._own += turn
        self.talk.log(turn)

    def clear(self) -> None:
        """Empties the window. Nothing is forgotten or erased."""
        self._own.clear()
        stored = self.talk.latest(self._size) or ()
        self._cleared_up_to = max([self._cleared_up_to, *(message.seq for message in stored)])
