"""What is kept of a message that a host hands over."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.kinds import TOOLS
from citemem.model.message import Message, Role
from citemem.text import data_tags
from citemem.text.measure import CUT, one_line, shorten, well_formed
from citemem.text.secrets import redact

Incoming = Mapping[str, Any]
"""`role` and `content`, and optionally `id`, `name`, `at` and `tool_calls`."""

_ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer", "summary"), None),
}
_UNSAID = ("reasoning", "thinking", "redacted_thinking")
_CALLS = ("tool_use", "tool_call", "tool-call", "function_call", "tool_call_chunk")
_DATA_URL = re.compile(r"data:([\w.+-]{1,40})/[\w.+-]{1,80};base64,[A-Za-z0-9+/=]{64,}")
_CALL_BYTES = 2000


def drafts(
    session: str, project: str | None, messages: Iterable[Incoming], *, skip_invalid: bool = False
) -> list[Message]:
    """The messages worth keeping, masked and cut, but not yet numbered."""
    if isinstance(messages, Mapping):
        messages = [messages]
    if isinstance(messages, str | bytes) or not isinstance(messages, Iterable):
        raise InvalidInput('Messages must be a list like [{"role": "user", "content": "Hello"}].')
    kept, now = [], clock.now()
    own_calls: list[object] = []
    for position, message in enumerate(messages, 1):
        try:
            for role, text, name in _parts(message, own_calls):
                id, at = message.get("id"), message.get("at")
                id = None if id in (None, "") else validation.name("id", str(id))
                time = now if at in (None, "") else clock.parse(at)
                kept.append(Message(session, 0, role, text, time, name, id, project))
        except InvalidInput as error:
            if not skip_invalid:
                raise InvalidInput(f"Message {position}: {error}") from None
            logging.getLogger("citemem").warning("A message was not logged: %s", error)
    return kept


def _parts(message: Incoming, own_calls: list[object]) -> Iterator[tuple[Role, str, str | None]]:
    """The message's role, text and name, after those of any tool output that it carries."""
    if not isinstance(message, Mapping) or not ("content" in message or "tool_calls" in message):
        raise InvalidInput(
            f'it must be a dict with "role" and "content"; got {type(message).__name__}.'
        )
    role = _ROLES[validation.choice("role", message.get("role"), _ROLES)]
    name = one_line(well_formed(str(message.get("name") or "")))[: limits.NAME_CHARS] or None
    if role is None or (role == "tool" and _is_own(name, message, own_calls)):
        return
    content, calls = message.get("content"), message.get("tool_calls") or []
    pieces: list[tuple[Role, Any]] = [(role, content)]
    if not isinstance(content, str) or calls:
        blocks = content if isinstance(content, list | tuple) else [content]
        shown = [(_is_result(block), _block(block, own_calls)) for block in blocks]
        shown += [
            (False, _call(c, own_calls)) for c in (calls if isinstance(calls, list) else [calls])
        ]
        # Providers put a tool's output in user and assistant messages. It must not pass as theirs.
        if role == "user" and any(outside for outside, _ in shown):
            role = "tool"
        own = [text for outside, text in shown if text and (role == "tool" or not outside)]
        carried = [text for outside, text in shown if outside and role != "tool"]
        pieces = [
            ("tool", "\n".join(carried)),
            (role, "\n".join(dict.fromkeys(own) if calls else own)),
        ]
    for speaker, text in pieces:
        text = clean(text, limits.TOOL_OUTPUT_BYTES if speaker == "tool" else limits.MESSAGE_BYTES)
        if text and not text.isspace():
            yield speaker, text, name and redact(name)


def has_attachment(message: Message) -> bool:
    """Whether a file or picture came with it. Like tool output, those can hold instructions."""
    return "[file]" in message.text or "[image]" in message.text


def _kind(block: Mapping[Any, Any]) -> str:
    """Bedrock and Gemini give a block no type, and name it by its one key."""
    return str(block.get("type") or (next(iter(block)) if len(block) == 1 else "")).lower()


def _is_result(block: object) -> bool:
    return isinstance(block, Mapping) and _kind(block).endswith(("result", "response"))


def clean(text: str, limit: int) -> str:
    """Masked before it is cut, so that the cut cannot leave half of a secret unrecognised."""
    margin = limit // 2 + 32_000
    if len(text) > 2 * margin:
        text = text[:margin] + CUT + text[-margin:]
    text = data_tags.without_tagged(well_formed(text))
    if ";base64," in text:
        text = _DATA_URL.sub(r"[\1]", text)
    return shorten(redact(text), limit)


def _is_own(name: object, result: Incoming, own_calls: list[object]) -> bool:
    keys = ("tool_call_id", "tool_use_id", "toolCallId")
    return _own_tool(name) or any(key in result and result[key] in own_calls for key in keys)


def _own_tool(name: object) -> bool:
    """Over MCP, hosts put the server's name before a tool's."""
    return isinstance(name, str) and re.sub(r"^(mcp_+)?citemem[_.:-]+", "", name) in TOOLS


def _block(block: object, own_calls: list[object]) -> str:
    if block is None or isinstance(block, str):
        return block or ""
    if not isinstance(block, Mapping):
        return "[file]" if isinstance(block, bytes) else str(block)
    kind = _kind(block)
    if kind in _UNSAID:
        return ""
    if kind in _CALLS:
        return _call(block, own_calls)
    if _is_result(block) and "content" in block:
        inner = block["content"]
        blocks = inner if isinstance(inner, list) else [inner]
        own = _is_own(block.get("name"), block, own_calls)
        return "" if own else "\n".join(_block(part, own_calls) for part in blocks)
    if isinstance(block.get("text"), str) and kind != "text-plain":
        return str(block["text"])
    for medium in ("image", "audio", "video", "file", "document", "text-plain", "inline"):
        if medium in kind:
            return f"[{medium if medium in ('image', 'audio', 'video') else 'file'}]"
    return json.dumps(block, ensure_ascii=False, default=str, skipkeys=True)


def _call(call: object, own_calls: list[object]) -> str:
    if not isinstance(call, Mapping):
        raise InvalidInput('each of tool_calls must be a dict with "name" and "args".')
    function = call["function"] if isinstance(call.get("function"), Mapping) else call
    if _own_tool(name := function.get("name")):
        own_calls += filter(None, [call.get("id")])
        return ""
    arguments = next((function[k] for k in ("args", "arguments", "input") if k in function), "")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str, skipkeys=True)
    return f"[calls {name}] {clean(arguments, _CALL_BYTES)}"
