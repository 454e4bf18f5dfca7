"""What is kept of a message that a host hands over."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.kinds import TOOLS
from citemem.model.message import Message, Role
from citemem.model.metadata import checked_metadata
from citemem.text import data_tags
from citemem.text.measure import CUT, one_line, shorten, well_formed
from citemem.text.secrets import redact
from citemem.transcripts.providers import PLACEHOLDERS, Parsed, Part, fields_of, parse

_DATA_URL = re.compile(r"data:([\w.+-]{1,40})/[\w.+-]{1,80};base64,[A-Za-z0-9+/=]{64,}")
_MCP_PREFIX = re.compile(r"^(mcp_+)?citemem[_.:-]+")
"""Over MCP, hosts put the server's name before a tool's."""
_CALL_BYTES = 2000
_CALLS_KEPT = 256
UNREADABLE = Parsed("tool", [Part("result", "[unreadable message]")], {})
"""Logged for a message that could not be read, since it may have held anything."""


class ToolCalls:
    """A session's latest tool calls. Most providers' results name only their call, not its tool."""

    def __init__(self, own: Collection[str] = TOOLS) -> None:
        """`own` has the names under which the model is offered citemem's tools."""
        self.own = own
        self.handoffs: Collection[str] = ()
        self._tools: dict[str, list[str | None]] = {}

    def note(self, calls: list[Part]) -> None:
        """Notes one message's calls. Some providers give them all the same id."""
        for id in {call.call_id for call in calls if call.call_id}:
            self._tools.pop(id, None)
            self._tools[id] = [call.tool for call in calls if call.call_id == id]
        for oldest in list(self._tools)[:-_CALLS_KEPT]:
            self._tools.pop(oldest, None)

    def tool_of(self, result: Part) -> str | None:
        tools = self._tools.get(result.call_id or "") or [None]
        called = tools.pop(0) if len(tools) > 1 else tools[0]
        return result.tool or called

    def is_own(self, tool: str | None) -> bool:
        name, is_ours_over_mcp = _MCP_PREFIX.subn("", str(tool))
        return tool in self.own or bool(is_ours_over_mcp and name.endswith(TOOLS))


def drafts(
    session: str,
    project: str | None,
    messages: Iterable[object],
    *,
    skip_invalid: bool = False,
    calls: ToolCalls | None = None,
) -> list[Message]:
    """The messages worth keeping, masked and cut, but not yet numbered."""
    kept: list[Message] = []
    calls, now = calls or ToolCalls(), clock.now()
    for position, message in enumerate(listed(messages), 1):
        try:
            parsed = message if isinstance(message, Parsed) else parse(message)
            made = _drafts_of(parsed, session, project, calls, now)
            if (given := parsed.fields.get("metadata")) is not None:
                _add_metadata(made, given, skip_invalid)
            kept += made
        except InvalidInput as error:
            if not skip_invalid:
                raise InvalidInput(f"Message {position}: {error}") from None
            logging.getLogger("citemem").warning("A message was not logged: %s", error)
            kept += _drafts_of(UNREADABLE, session, project, calls, now)
    return kept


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
    margin = limit // 2 + 32_000
    if len(text) > 2 * margin:
        text = text[:margin] + CUT + text[-margin:]
    text = well_formed(text)
    if ";base64," in text:
        text = _DATA_URL.sub(_placeholder, text)
    return shorten(redact(text), limit)


def _drafts_of(
    message: Parsed, session: str, project: str | None, calls: ToolCalls, now: datetime
) -> list[Message]:
    id, at = message.fields.get("id"), message.fields.get("at")
    id = None if id in (None, "") else validation.name("id", str(id))
    time = now if at in (None, "") else clock.parse(at)
    kept = [
        Message(session, 0, role, text, time, _speaker_name(name), id, project)
        for role, text, name in _pieces(message, calls)
        if text and not text.isspace()
    ]
    # Two texts under one id would read as a message and its edit.
    for number, carried in enumerate(kept[:-1] if id else (), 1):
        carried.given_id = f"{id}/{number}"
    return kept


def _add_metadata(made: list[Message], given: object, skip_invalid: bool) -> None:
    """A host's message is logged even if its metadata cannot be."""
    try:
        for message in made:
            message.metadata = checked_metadata(given)
    except InvalidInput as error:
        if not skip_invalid:
            raise
        logging.getLogger("citemem").warning("A message was logged without metadata: %s", error)


def _pieces(message: Parsed, calls: ToolCalls) -> Iterator[tuple[Role, str, object]]:
    """The role, text and name of what the speaker wrote, and of each tool output in a message."""
    if message.speaker == "system" or message.speaker == "summary":
        return
    speaker: Role = message.speaker
    calls.note([part for part in message.parts if part.kind == "call"])
    written: list[str] = []

    def flushed() -> tuple[Role, str, object]:
        text = clean("\n".join(filter(None, written)), limits.MESSAGE_BYTES)
        written.clear()
        return speaker, text, message.fields.get("name")

    for part in message.parts:
        # A call comes before its result. A user's words come after, since they open a turn.
        if part.kind == "result" and speaker == "assistant":
            yield flushed()
        tool = calls.tool_of(part) if part.kind == "result" else part.tool
        if part.kind == "text":
            written.append(data_tags.without_tagged(part.text))
        elif tool in calls.handoffs:
            written += ["[hands over to another agent]"] if part.kind == "call" else []
        elif part.kind == "call" and not calls.is_own(tool):
            written.append(f"[calls {tool}] {clean(part.text, _CALL_BYTES)}")
        elif not calls.is_own(tool):
            yield "tool", clean(part.text, limits.TOOL_OUTPUT_BYTES), tool
    yield flushed()


def _speaker_name(name: object) -> str | None:
    text = one_line(well_formed(str(name or "")))[: limits.NAME_CHARS]
    return redact(text) if text else None


def _placeholder(data_url: re.Match[str]) -> str:
    medium = f"[{data_url[1]}]"
    return medium if medium in PLACEHOLDERS else "[file]"
