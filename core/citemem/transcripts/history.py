"""The whole list of messages that a host is about to send to a model."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from citemem.errors import InvalidInput
from citemem.transcripts.normalize import UNREADABLE, ToolCalls, listed
from citemem.transcripts.providers import Parsed, Part, parse


class Anchor(NamedTuple):
    """A place in a history. Another history has it only if it is the same up to there."""

    position: int
    checksum: int


class History:
    def __init__(self, messages: Iterable[object]) -> None:
        self.messages = [_parsed(message) for message in listed(messages)]
        self._checksums: list[int] = []
        checksum = 0
        for message in self.messages:
            # A host may rewrite its system prompt at each step. That moves no message.
            if message.speaker != "system":
                for part in message.parts:
                    written = f"\0{message.speaker}\0{part.text}"
                    checksum = crc32(written.encode("utf-8", "surrogatepass"), checksum)
            self._checksums.append(checksum)

    @classmethod
    def of(cls, messages: Iterable[object]) -> "History":
        return messages if isinstance(messages, History) else cls(messages)

    def __iter__(self) -> Iterator[Parsed]:
        return iter(self.messages)

    def __len__(self) -> int:
        return len(self.messages)

    def anchor(self, position: int) -> Anchor:
        return Anchor(position, self._checksums[position])

    def has(self, anchor: Anchor) -> bool:
        return anchor.position < len(self) and self._checksums[anchor.position] == anchor.checksum

    def asks(self, position: int) -> bool:
        """Whether the user writes at this position. Some providers put tool output in that role."""
        message = self.messages[position]
        return message.speaker == "user" and any(part.kind == "text" for part in message.parts)

    def is_answered_at(self, position: int) -> bool:
        return position + 1 < len(self) and self.messages[position + 1].speaker == "assistant"

    @cached_property
    def questions(self) -> list[int]:
        """The positions at which the user writes."""
        return list(filter(self.asks, range(len(self))))

    @property
    def question(self) -> int | None:
        """The position of the user's last message."""
        return self._last(self.asks)

    @property
    def newest(self) -> int:
        """The position of the last message, apart from system messages."""
        return self._last(lambda at: self.messages[at].speaker != "system") or 0

    @property
    def turn_start(self) -> int:
        """Where the current tool loop began. What the user adds to a tool's result is inside it."""

        def opens(at: int) -> bool:
            return self.asks(at) and all(part.kind == "text" for part in self.messages[at].parts)

        return self._last(opens) or 0

    @property
    def last_step(self) -> int:
        """Where the model's last reply begins. A provider may split one into several messages."""
        at = self._last(lambda at: self.messages[at].speaker == "assistant") or 0
        while at and self.messages[at - 1].speaker == "assistant":
            at -= 1
        return at

    @property
    def is_answered(self) -> bool:
        """Whether it ends with nothing for the model to answer."""
        return self.messages[self.newest].speaker in ("assistant", "system")

    @property
    def is_opening(self) -> bool:
        return all(message.speaker != "assistant" for message in self.messages)

    def own_results(self, calls: ToolCalls, start: int = 0) -> dict[int, list[Part]]:
        """By position, what memory's own tools answered."""
        found: dict[int, list[Part]] = {}
        for position, message in enumerate(self.messages[start:], start):
            calls.note([part for part in message.parts if part.kind == "call"])
            results = (part for part in message.parts if part.kind == "result")
            if own := [part for part in results if calls.is_own(calls.tool_of(part))]:
                found[position] = own
        return found

    def outside_results(self, calls: ToolCalls) -> Iterator[tuple[str | None, str]]:
        """The name and output of each tool, apart from memory's, that the last reply called."""
        parts = [part for message in self.messages[self.last_step :] for part in message.parts]
        calls.note([part for part in parts if part.kind == "call"])
        for part in parts:
            if part.kind == "result" and not calls.is_own(tool := calls.tool_of(part)):
                yield tool, part.text

    def _last(self, wanted: Callable[[int], bool]) -> int | None:
        return next(filter(wanted, reversed(range(len(self)))), None)


def _parsed(message: object) -> Parsed:
    try:
        return parse(message)
    except InvalidInput as error:
        logging.getLogger("citemem").warning("A message could not be read: %s", error)
        return UNREADABLE
