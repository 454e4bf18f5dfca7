"""The whole list of messages that a host is about to send to a model."""

import logging
import operator
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count
from typing import NamedTuple
from zlib import crc32

from citemem.errors import InvalidInput, RedactError
from citemem.redaction import Redactor
from citemem.transcripts.normalize import UNREADABLE, listed, redacted
from citemem.transcripts.providers import Parsed, Part, fields_of, parse
from citemem.transcripts.tool_calls import ToolCalls

_IMMUTABLE = {str, bytes, int, float, bool, type(None)}


class Anchor(NamedTuple):
    """A place in a history. Another history has it only if it is the same up to there."""

    position: int
    checksum: int


class History:
    def __init__(
        self,
        messages: Iterable[object],
        earlier: "History | None" = None,
        redactor: Redactor | None = None,
    ) -> None:
        """What is unchanged since an `earlier` history is not read again. Any history will do."""
        given, self._redactor = listed(messages), redactor
        self.messages: list[Parsed] = earlier.messages[: len(given)] if earlier else []
        self._copies: list[object] = earlier._copies[: len(given)] if earlier else []
        self._checksums: list[int] = earlier._checksums[: len(given)] if earlier else []

        # A host may edit any message, even in place, so each is compared with a copy.
        differs = map(operator.ne, self._copies, map(fields_of, given))
        for position in list(compress(count(), differs)):
            self.messages[position] = _parsed(given[position])
            self._copies[position] = _copy(fields_of(given[position]))
            if (
                position < len(self._checksums)
                and self._checksum(position) != self._checksums[position]
            ):
                del self._checksums[position:]
        added = given[len(self.messages) :]
        self.messages += map(_parsed, added)
        self._copies += (_copy(fields_of(message)) for message in added)

        unchanged = len(self._checksums)
        for position in range(unchanged, len(given)):
            self._checksums.append(self._checksum(position))
        asked = earlier.questions if earlier else []
        self.questions: list[int] = asked[: bisect_left(asked, unchanged)]
        """The positions at which the user writes."""
        self.questions += filter(self.asks, range(unchanged, len(given)))

    def __iter__(self) -> Iterator[Parsed]:
        return iter(self.messages)

    def __len__(self) -> int:
        return len(self.messages)

    def anchor(self, position: int) -> Anchor:
        return Anchor(position, self._checksums[position])

    def has(self, anchor: Anchor) -> bool:
        return anchor.position < len(self) and self._checksums[anchor.position] == anchor.checksum

    def redacted(self, position: int) -> Parsed:
        """The message in the form that a stored hash may be made from."""
        message = self.messages[position]
        return message._replace(
            parts=[p._replace(text=self._checked_text(p)) for p in message.parts]
        )

    def asks(self, position: int) -> bool:
        """Whether the user writes at this position. Some providers put tool output in that role."""
        message = self.messages[position]
        return message.speaker == "user" and any(part.kind == "text" for part in message.parts)

    def is_answered_at(self, position: int) -> bool:
        return position + 1 < len(self) and self.messages[position + 1].speaker == "assistant"

    @property
    def question(self) -> int | None:
        """The position of the user's last message."""
        return self.questions[-1] if self.questions else None

    @property
    def last_input(self) -> range:
        """The positions of the user's last message, and of theirs that come right before it."""
        end = start = 0 if self.question is None else self.question + 1
        while start and self.asks(start - 1):
            start -= 1
        return range(start, end)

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

    def _checksum(self, position: int) -> int:
        message = self.messages[position]
        checksum = self._checksums[position - 1] if position else 0
        # A host may rewrite its system prompt at each step. That moves no message.
        for part in message.parts if message.speaker != "system" else ():
            written = f"\0{message.speaker}\0{self._checked_text(part)}"
            checksum = crc32(written.encode("utf-8", "surrogatepass"), checksum)
        return checksum

    def _checked_text(self, part: Part) -> str:
        """Hashes are stored, and a redacted number could be worked out from its own."""
        try:
            return redacted(part, self._redactor).text if self._redactor else part.text
        except RedactError:  # it is reported when the message is logged
            return ""

    def _last(self, wanted: Callable[[int], bool]) -> int | None:
        return next(filter(wanted, reversed(range(len(self)))), None)


class _Incomparable:
    """Stands in a copy for an object that could change unseen."""

    def __eq__(self, other: object) -> bool:
        return False


def _copy(value: object) -> object:
    """Equal to the value only while that is unchanged. It shares the value's strings."""
    if type(value) is dict:
        return {k: v if type(v) in _IMMUTABLE else _copy(v) for k, v in value.items()}
    if type(value) is list:
        return [v if type(v) in _IMMUTABLE else _copy(v) for v in value]
    return _Incomparable()


def _parsed(message: object) -> Parsed:
    try:
        return parse(message)
    except InvalidInput as error:
        logging.getLogger("citemem").warning("A message could not be read: %s", error)
        return UNREADABLE
