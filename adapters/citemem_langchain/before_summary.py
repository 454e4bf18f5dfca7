"""Saving messages that are summarised away before the model, and so the log, has seen them.

Messages are logged when the model is called, since only then has all redacting middleware run. An
earlier sight of them is as good only if the summariser was the one other hook since.
"""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig

from citemem.lru import LRU
from citemem_langchain.messages import role

_Sight = tuple[int, Sequence[BaseMessage]]


class Sightings:
    """Held here, not in the agent's state, which is streamed and checkpointed."""

    def __init__(self) -> None:
        self._seen: LRU[str, list[_Sight]] = LRU(256)

    def note(self, run: str, messages: Sequence[BaseMessage], config: RunnableConfig) -> None:
        if messages:
            self._seen.set(run, [*(self._seen.get(run) or [])[-1:], (_step(config), messages)])

    def whole(
        self, run: str, messages: Sequence[BaseMessage], config: RunnableConfig
    ) -> Sequence[BaseMessage]:
        """The messages as they were before this step's summary, if that is safe to log."""
        if not messages or not (sights := self._seen.get(run)):
            return messages
        self._seen.set(run, [])
        for own, (step, seen) in enumerate(reversed(sights)):
            others = _step(config) - step - 1 - own
            if others == 1 and role(messages[0]) == "summary" and seen[0].id != messages[0].id:
                return seen
        return messages


def _step(config: RunnableConfig) -> int:
    """Each hook is a step of the agent's graph."""
    return int(config.get("metadata", {}).get("langgraph_step", 0))
