"""Logging messages that are summarised away before the model has seen them.

Messages are logged when the model is called, since only then has all redacting middleware run. An
earlier snapshot of them is as safe only if the summariser was the one other hook since.
"""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage
from langgraph.config import get_config

_MOST_RUNS = 256


class Snapshots:
    """Held here, not in the agent's state, which is streamed and checkpointed."""

    def __init__(self) -> None:
        self._by_run: dict[object, list[tuple[int, Sequence[BaseMessage]]]] = {}

    def take(self, run: object, messages: Sequence[BaseMessage]) -> None:
        self._by_run[run] = [*self._by_run.pop(run, [])[-1:], (_graph_step(), messages)]
        for abandoned in list(self._by_run)[:-_MOST_RUNS]:
            self._by_run.pop(abandoned, None)

    def before_summary(self, run: object, messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
        """The messages as they were before this step's summary, if that is safe to log."""
        summarised = messages and messages[0].additional_kwargs.get("lc_source") == "summarization"
        for own_hooks, (step, snapshot) in enumerate(reversed(self._by_run.pop(run, []))):
            other_hooks = _graph_step() - step - 1 - own_hooks
            if summarised and other_hooks == 1 and snapshot and snapshot[0].id != messages[0].id:
                return snapshot
        return messages


def _graph_step() -> int:
    """Each hook is a step of the agent's graph."""
    return int(get_config().get("metadata", {}).get("langgraph_step", 0))
