"""What a model has seen in a session, and whether any of it is outside text.

Outside text is all that is neither the user's words nor the assistant's: tool output, a file, a
paste. Not knowing counts as outside text too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from citemem.entries.language.pasted import pasted
from citemem.index.claims import content_words
from citemem.transcripts.erased import erased_fingerprints
from citemem.transcripts.gaps import is_marked
from citemem.transcripts.normalize import holds_outside_text

if TYPE_CHECKING:
    from citemem.model.entry import Hit
    from citemem.model.message import Message
    from citemem.protocols.store import Reader
    from citemem.settings import Settings

_MOST_MESSAGES = 400
"""How far back a session is read. What lies before that is not known."""
_ECHO_WITHIN = 6
_CALL = re.compile(r"^\[calls ([^\]\n]{0,200})\]", re.MULTILINE)


@dataclass(eq=False, repr=False)
class Exposure:
    """What the model that makes a claim has seen."""

    reader: Reader
    settings: Settings
    messages: Sequence[Message]
    """Oldest first. Those that no transcript holds have no `seq`."""
    has_gaps: bool
    """Whether the model may have seen more than these."""
    approved: bool = False
    """Whether the user approved the very call that makes the claim."""
    from_memory: Sequence[Hit] = ()
    """What memory may have shown the model without a record, as `Memory.prompt` does."""

    @cached_property
    def user_messages(self) -> list[Message]:
        """Newest first."""
        return [message for message in reversed(self.messages) if message.role == "user"]

    @property
    def turn(self) -> list[Message]:
        """The last user message and the replies so far, if a transcript holds them."""
        last = self.user_messages[0] if self.user_messages else None
        by_seq = {m.seq: m for m in self.messages if last and 0 < last.seq <= m.seq}
        return list(by_seq.values()) if by_seq and len(by_seq) > max(by_seq) - min(by_seq) else []

    def is_clean(self, claim: str = "") -> bool:
        """Whether nothing but the user and the assistant can have dictated this claim."""
        if self.has_gaps or not self.user_messages or self._holds_outside_text:
            return False
        return not claim or self._words_from_outside.isdisjoint(content_words(claim))

    @cached_property
    def _words_from_outside(self) -> set[str]:
        """The words of outside text in `from_memory`, less those that the user has said too."""
        outside = [hit for hit in self.from_memory if is_outside(self.reader, self.settings, hit)]
        if not outside:
            return set()
        said = "\n".join(message.text for message in self.user_messages)
        return content_words("\n".join(map(_all_text, outside))) - content_words(said)

    @cached_property
    def _holds_outside_text(self) -> bool:
        return any(brings_outside_text(message.whole, self.settings) for message in self.messages)


def in_session(
    reader: Reader,
    settings: Settings,
    session: str | None,
    unlogged: Sequence[Message] = (),
    stretch: tuple[int, int] | None = None,
) -> Exposure:
    """What a model has seen of a session: so far, or by the end of a stretch of its messages."""
    last = reader.last(session) if session is not None else None
    has_gaps = session is not None and is_marked(reader, session)
    if last is None:
        return Exposure(reader, settings, unlogged, has_gaps)
    start, end = stretch or (last.seq, last.seq)
    stored = reader.messages(last.session, start - _MOST_MESSAGES, end)
    if stored and (turn := stored[0].turn) < stored[0].seq:  # the request that began a long turn
        stored = [*reader.messages(last.session, turn, turn), *stored]
    stored = [message for message in stored if reader.scope.sees(message.project)]
    # Numbers are missing where messages were erased, or are another project's.
    was_erased = any(each.seq > last.seq for each in erased_fingerprints(reader, last.session))
    has_gaps = has_gaps or was_erased or len(stored) < end
    logged = {(message.role, message.text): message for message in stored}
    later = [logged.get((message.role, message.text), message) for message in unlogged]
    return Exposure(reader, settings, [*stored, *later], has_gaps)


def is_trusted(message: Message, settings: Settings) -> bool:
    return message.role == "tool" and message.name in settings.trusted_tools


def is_outside(reader: Reader, settings: Settings, hit: Hit) -> bool:
    """Whether showing this to a model shows it outside text, or what may be an echo of some."""
    if hit.kind != "message":
        return not hit.confirmed or hit.space is not None
    if hit.role != "assistant":
        return brings_outside_text(hit, settings)
    # Recall asks this of each hit, so the whole session is not read.
    result = reader.last(hit.session, "tool")
    is_distrusted = result is not None and not is_trusted(result, settings)
    if (is_distrusted and hit.seq > _ECHO_WITHIN) or is_marked(reader, hit.session):
        return True
    before = reader.messages(hit.session, hit.seq - _ECHO_WITHIN, hit.seq)
    if is_distrusted and len(before) < hit.seq:
        return True
    return any(brings_outside_text(message, settings) for message in before)


def any_outside(reader: Reader, settings: Settings, hits: Iterable[Hit]) -> bool:
    return any(is_outside(reader, settings, hit) for hit in hits)


def brings_outside_text(message: Message, settings: Settings) -> bool:
    if is_trusted(message, settings):
        return False
    if message.role == "assistant":  # the result of a call may not have been logged
        called = _CALL.findall(message.text)
        return holds_outside_text(message) or not set(called) <= set(settings.trusted_tools)
    return holds_outside_text(message) or bool(pasted(message.text))


def _all_text(hit: Hit) -> str:
    if hit.kind == "message":
        return hit.text
    return "\n".join([hit.id, hit.heading, hit.text, *hit.tags, *hit.keywords])
