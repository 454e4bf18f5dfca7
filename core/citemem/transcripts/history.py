"""The whole list of messages that a host is about to send to a model."""

import logging
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from citemem.errors import InvalidInput
from citemem.transcripts.normalize import UNREADABLE, listed
from citemem.transcripts.providers import Parsed, parse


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

    @property
    def questions(self) -> list[int]:
        return list(filter(self.asks, range(len(self))))

    @property
    def question(self) -> int | None:
        """The position of the user's last message."""
        return next(filter(self.asks, reversed(range(len(self)))), None)


def _parsed(message: object) -> Parsed:
    try:
        return parse(message)
    except InvalidInput as error:
        logging.getLogger("citemem").warning("A message could not be read: %s", error)
        return UNREADABLE
