"""What is kept of a message that a host hands over."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from citemem import clock, limits
from citemem.errors import InvalidInput, RedactError
from citemem.model import validation
from citemem.model.message import Message, Role
from citemem.model.metadata import checked_metadata
from citemem.redaction import Redactor
from citemem.scoped_store import ScopedStore
from citemem.text import data_tags
from citemem.text.measure import CUT, one_line, shorten, well_formed
from citemem.text.secrets import redact
from citemem.transcripts.providers import PLACEHOLDERS, Parsed, Part, fields_of, parse
from citemem.transcripts.tool_calls import ToolCalls

_DATA_URL = re.compile(r"data:([\w.+-]{1,40})/[\w.+-]{1,80};base64,[A-Za-z0-9+/=]{64,}")
_LIMITS = {"text": limits.MESSAGE_BYTES, "call": 2000, "result": limits.TOOL_OUTPUT_BYTES}
"""In bytes, by the kind of part."""
HANDOFF = "[hands over to another agent]"
_Piece = tuple[Role, str, object]
"""A role, a text and a name."""
UNREADABLE = Parsed("tool", [Part("result", "[unreadable message]")], {})
"""Logged for a message that could not be read, since it may have held anything."""


class Drafts(list[Message]):
    has_gaps = False
    """Whether a skipped tool was left out, whose output is outside text all the same."""
    failures: tuple[InvalidInput | RedactError, ...] = ()
    """Why each placeholder is one. Drafts are also made to compare, so only logging reports it."""


def drafts(
    store: ScopedStore,
    session: str,
    project: str | None,
    messages: Iterable[object],
    *,
    skip_invalid: bool = False,
    calls: ToolCalls | None = None,
) -> Drafts:
    """The messages worth keeping, masked and cut, but not yet numbered.

    With `skip_invalid`, a placeholder stands for one that cannot be read or redacted.
    """
    redactor = store.settings.redact.caching(store.scope.user, session)
    drafter = _Drafter(
        session, project, calls or ToolCalls(), store.settings.skip_tools, redactor, skip_invalid
    )
    for position, message in enumerate(listed(messages), 1):
        try:
            drafter.add(message if isinstance(message, Parsed) else parse(message))
        except (InvalidInput, RedactError) as error:
            if skip_invalid:
                drafter.add_placeholder(error)
            elif isinstance(error, RedactError):
                raise
            else:
                raise InvalidInput(f"Message {position}: {error}") from None
    return drafter.kept


def listed(messages: Iterable[object]) -> list[object]:
    """One message alone counts as a list of it."""
    if isinstance(messages, Mapping) or {"role", "type"} & fields_of(messages).keys():
        return [messages]
    if isinstance(messages, str | bytes) or not isinstance(messages, Iterable):
        raise InvalidInput('Messages must be a list like [{"role": "user", "content": "Hello"}].')
    return list(messages)


def holds_outside_text(message: Message) -> bool:
    """Whether the model may have read in it something that neither it nor the user wrote."""
    return message.role == "tool" or any(mark in message.text for mark in (*PLACEHOLDERS, CUT))


def clean(text: str, limit: int) -> str:
    """Masked before it is cut, so that the cut cannot leave half of a secret unrecognised."""
    return shorten(redact(_bounded(text, limit)), limit)


def redacted(part: Part, redactor: Redactor) -> Part:
    """The rule of trust reads our placeholders and the names of tools, so those stay."""
    if part.text in (*PLACEHOLDERS, HANDOFF):
        return part
    return part._replace(text=redactor(_bounded(part.text, _LIMITS[part.kind])))


@dataclass(eq=False, repr=False)
class _Drafter:
    session: str
    project: str | None
    calls: ToolCalls
    skip_tools: Collection[str]
    redactor: Redactor
    skip_invalid: bool
    kept: Drafts = field(default_factory=Drafts)
    now: datetime = field(default_factory=lambda: clock.now())

    def add(self, message: Parsed) -> None:
        if message.speaker == "system" or message.speaker == "summary":
            return
        role, parts, name = message.speaker, self._kept_parts(message), message.fields.get("name")
        made = self._drafts(_pieces(role, parts, name), message.fields)
        if self.redactor and made:
            as_given, parts = made, [redacted(part, self.redactor) for part in parts]
            name = self.redactor(str(name or "")) if role != "tool" else name
            made = self._drafts(_pieces(role, parts, name), message.fields)
            for draft in made:
                draft.redacted = True
            if len(made) == len(as_given):  # or else the function left nothing of one
                for draft, given in zip(made, as_given, strict=True):
                    draft.note_given_as(given)
        if (metadata := message.fields.get("metadata")) is not None:
            self._add_metadata(made, metadata)
        self.kept += made

    def add_placeholder(self, error: InvalidInput | RedactError) -> None:
        self.kept.failures += (error,)
        self.kept += self._drafts(_pieces("tool", UNREADABLE.parts, None), {})

    def _kept_parts(self, message: Parsed) -> list[Part]:
        """Without the traffic of skipped tools and memory's own. Results name their tool."""
        calls, kept = self.calls, []
        calls.note([part for part in message.parts if part.kind == "call"])
        for part in message.parts:
            if part.kind == "text":
                kept.append(part._replace(text=data_tags.without_tagged(part.text)))
                continue
            tool = calls.tool_of(part) if part.kind == "result" else part.tool
            # A result whose call was not seen here may be a skipped tool's.
            if self.skip_tools and (tool is None or tool in self.skip_tools):
                self.kept.has_gaps = True
            elif tool in calls.handoffs:
                kept += [Part("text", HANDOFF)] if part.kind == "call" else []
            elif not calls.is_own(tool):
                kept.append(part._replace(tool=tool))
        return kept

    def _drafts(self, pieces: Iterable[_Piece], fields: Mapping[str, Any]) -> list[Message]:
        id, at = fields.get("id"), fields.get("at")
        id = None if id in (None, "") else validation.name("id", str(id))
        time = self.now if at in (None, "") else clock.parse(at)
        made = [
            Message(
                self.session, 0, role, text, time, _speaker_name(str(name or "")), id, self.project
            )
            for role, text, name in pieces
            if text and not text.isspace()
        ]
        # Two texts under one id would read as a message and its edit.
        for number, carried in enumerate(made[:-1] if id else (), 1):
            carried.given_id = f"{id}/{number}"
        return made

    def _add_metadata(self, made: list[Message], given: object) -> None:
        """A host's message is logged even if its metadata cannot be."""
        try:
            for message in made:
                message.metadata = self.redactor.value(checked_metadata(given))
        except InvalidInput as error:
            if not self.skip_invalid:
                raise
            log = logging.getLogger("citemem")
            log.warning("A message was logged without metadata: %s", error)


def _pieces(speaker: Role, parts: Iterable[Part], name: object) -> Iterator[_Piece]:
    """What the speaker wrote, and each tool output in their message."""
    written: list[str] = []

    def flushed() -> _Piece:
        text = clean("\n".join(filter(None, written)), _LIMITS["text"])
        written.clear()
        return speaker, text, name

    for part in parts:
        if part.kind == "text":
            written.append(part.text)
        elif part.kind == "call":
            written.append(f"[calls {part.tool}] {clean(part.text, _LIMITS['call'])}")
        else:
            # A call comes before its result. A user's words come after, since they open a turn.
            if speaker == "assistant":
                yield flushed()
            yield "tool", clean(part.text, _LIMITS["result"]), part.tool
    yield flushed()


def _bounded(text: str, limit: int) -> str:
    """Without what is too far from either end to be kept, and without inline files."""
    margin = limit // 2 + 32_000
    if len(text) > 2 * margin:
        text = text[:margin] + CUT + text[-margin:]
    text = well_formed(text)
    return _DATA_URL.sub(_placeholder, text) if ";base64," in text else text


@lru_cache(maxsize=64)
def _speaker_name(name: str) -> str | None:
    text = one_line(well_formed(name))[: limits.NAME_CHARS]
    return redact(text) if text else None


def _placeholder(data_url: re.Match[str]) -> str:
    medium = f"[{data_url[1]}]"
    return medium if medium in PLACEHOLDERS else "[file]"
