"""How large the short-term history is.

LlamaIndex tokenises all of it at each call, which makes every turn slower than the last.
"""

from collections.abc import Callable
from typing import NamedTuple

from llama_index.core.base.llms.types import ChatMessage

from citemem_llamaindex.messages import translated


class Size(NamedTuple):
    tokens: int
    logged: int
    """How many messages of the transcript it stands for."""


class Sizes:
    def __init__(self) -> None:
        # A message is held with its size, so that no other object can take its `id`.
        self._known: dict[int, tuple[ChatMessage, Size]] = {}
        self._summed: tuple[list[ChatMessage], Size] = [], Size(0, 0)

    def of(self, message: ChatMessage, count: Callable[[ChatMessage], int]) -> Size:
        if (known := self._known.get(id(message))) is None:
            logged = 0 if message.role == "system" else len(translated([message]))
            known = self._known[id(message)] = message, Size(count(message), logged)
        return known[1]

    def total(self, history: list[ChatMessage], count: Callable[[ChatMessage], int]) -> Size:
        """Only what was added since the last call is counted, unless older messages left."""
        before, (tokens, logged) = self._summed
        if history[: len(before)] != before:
            before, tokens, logged = [], 0, 0
            self._known = {id(m): self._known[id(m)] for m in history if id(m) in self._known}
        for message in history[len(before) :]:
            size = self.of(message, count)
            tokens, logged = tokens + size.tokens, logged + size.logged
        self._summed = list(history), Size(tokens, logged)
        return Size(tokens, logged)
