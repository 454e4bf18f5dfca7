"""The link from an entry to the messages behind it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from citemem.model.ids import digest, handle
from citemem.model.message import Message


@dataclass(frozen=True, slots=True)
class Citation:
    """An inclusive range of one session's messages."""

    session: str
    start: int
    end: int
    digest: str = ""
    """Of the messages' text. Older notes have none: they count events in DSH's own log."""
    quote: tuple[int, int] | None = None
    """Where the quoted words stand in the first message, so that erasing it erases them."""
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def ref(self) -> str:
        """What `expand` takes to show these messages, like `chat#3` or `chat#3-5`."""
        first = f"{handle(self.session)}#{self.start}"
        return first if self.start == self.end else f"{first}-{self.end}"


def digest_of(messages: Iterable[Message]) -> str:
    return digest(*(part for message in messages for part in (message.role, message.whole.text)))
