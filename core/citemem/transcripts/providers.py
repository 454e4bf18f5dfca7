"""Reading a message in the shape that any provider's client or framework gives it.

Nothing is passed over: what is not understood is read as a tool's output, which is never trusted.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from citemem.errors import InvalidInput
from citemem.model import validation

Speaker = Literal["user", "assistant", "tool", "system", "summary"]
"""A `summary` is what a host puts in the place of older messages."""


class Incoming(TypedDict):
    """The plainest form of a message. Providers' and LangChain's own forms are read too."""

    role: str
    """`user`, `assistant`, `tool`, `system` or `summary`. The last two are not logged."""
    content: object
    """Text, or a list of blocks."""
    id: NotRequired[object]
    name: NotRequired[str | None]
    """Who spoke, or which tool answered."""
    at: NotRequired[datetime | str | float | None]
    metadata: NotRequired[Mapping[str, Any] | None]
    tool_calls: NotRequired[Sequence[object]]
    """Each has a `name` and `args`, and may have an `id`."""
    tool_call_id: NotRequired[str | None]


class Part(NamedTuple):
    kind: Literal["text", "call", "result"]
    text: str
    """For a call, its arguments."""
    tool: str | None = None
    call_id: str | None = None


class Parsed(NamedTuple):
    """A message in one shape, without its reasoning, and with placeholders for attachments."""

    speaker: Speaker
    parts: list[Part]
    fields: Mapping[str, Any]
    """The message's own fields, such as `id`, `name` and `at`."""

    @property
    def text(self) -> str:
        """What the speaker wrote."""
        return "\n".join(part.text for part in self.parts if part.kind == "text")


PLACEHOLDERS = ("[image]", "[audio]", "[video]", "[file]")
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("user", "human", "HumanMessageChunk"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ToolMessageChunk"), "tool"),
    **dict.fromkeys(("system", "developer", "SystemMessageChunk"), "system"),
    "summary": "summary",
}
_MOST_ADDED = 8
_ACTION = re.compile(r"^Action: (\S+)\nAction Input: (\{.*\})\nObservation: ", re.MULTILINE)
_PLAIN = ("user", "assistant", "human", "ai")
_NOT_PLAIN = ("tool_calls", "function_call", "additional_kwargs")
_ATTACHMENTS = ("image", "audio", "video", "file", "document", "textplain", "inline")
_REASONING = ("reasoning", "reasoningcontent", "thinking", "redactedthinking")
_CALLS = ("tooluse", "toolcall", "functioncall", "toolcallchunk", "computercall", "shellcall")
_RESULTS = ("result", "response", "calloutput")
_ADDED = re.compile(
    r"(?:\n\n?|^)<memory-(recall|update)>\n(?:(?!<memory-\1>).)*</memory-\1>\Z", re.S
)


def parse(message: object) -> Parsed:
    fields = fields_of(message)
    role, content = fields.get("role") or fields.get("type"), fields.get("content")
    if type(content) is str and role in _PLAIN and not any(map(fields.get, _NOT_PLAIN)):
        # Most messages are of this kind, and a whole history is parsed at each step.
        return _finished(_SPEAKERS[role], [Part("text", content)] if content else [], fields)
    if not isinstance(role, str) or role not in _SPEAKERS:
        if "role" not in fields and isinstance(role, str):
            return _item(fields)
        role = validation.choice("role", role, _SPEAKERS) if fields else None
    content_key = next((key for key in ("content", "parts", "blocks") if key in fields), None)
    if content_key == "blocks":
        fields = _with_llamaindex_fields(fields)
    calls = fields.get("tool_calls") or fields.get("function_call")
    if role is None or not (content_key or "tool_calls" in fields or calls):
        raise InvalidInput(
            f'it must be a dict with "role" and "content"; got {type(message).__name__}.'
        )
    speaker = _SPEAKERS[role]
    # LangChain's middleware speaks in the user's place, and says so here.
    if speaker == "user" and (source := (fields.get("additional_kwargs") or {}).get("lc_source")):
        speaker = "summary" if source == "summarization" else "tool"

    content = fields.get(content_key or "content") or fields.get("refusal")
    parts = [Part("text", content)] if isinstance(content, str) else list(_parts(content))
    if calls:  # LangChain repeats here the calls that the content holds.
        listed = [_call(fields_of(call)) for call in _as_list(calls)]
        repeated = {call.call_id for call in listed if call.call_id}
        parts = [p for p in parts if p.kind != "call" or p.call_id not in repeated] + listed
    if speaker == "tool" and (_answered_call(fields) or not any(part.tool for part in parts)):
        parts = [Part("result", _output(content), _first(fields, "name"), _answered_call(fields))]
    return _finished(speaker, parts, fields)


def fields_of(value: object) -> Mapping[str, Any]:
    """A dict, or the attributes of a client's own object."""
    if type(value) is dict:
        return value
    return getattr(value, "__dict__", None) or (value if isinstance(value, Mapping) else {})


def is_from_user(message: object) -> bool:
    """Whether it has the user's role, whoever wrote it."""
    fields = fields_of(message)
    return _SPEAKERS.get(fields.get("role") or fields.get("type") or "") == "user"


def is_reasoning(block: object) -> bool:
    """Whether this block, or item of OpenAI's Responses API, holds a model's thinking."""
    fields = fields_of(block)
    return _kind(fields) in _REASONING or fields.get("thought") is True


def without_added(text: str) -> str:
    """The text without the recall or update that memory put at its end, if a host hands it back."""
    for _ in range(_MOST_ADDED):
        if not (text.endswith(">") and (found := _ADDED.search(text)) and found.start()):
            break
        text = text[: found.start()]
    return text


def is_added(text: str) -> bool:
    """Whether a whole block is recall or an update."""
    return bool(_ADDED.match(without_added(text)))


def _with_llamaindex_fields(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """LlamaIndex keeps these apart. Some of its LLM classes repeat there the calls in `blocks`."""
    if not (extra := fields.get("additional_kwargs")):
        return fields
    in_blocks = any(_kind(fields_of(block)) == "toolcall" for block in _as_list(fields["blocks"]))
    names = ("name", "tool_call_id") if in_blocks else ("name", "tool_call_id", "tool_calls")
    return {**fields, **{name: extra[name] for name in names if name in extra}}


def _finished(speaker: Speaker, parts: list[Part], fields: Mapping[str, Any]) -> Parsed:
    """Reads what the text itself may hold: memory's own additions, or a ReAct agent's trace."""
    if parts and parts[-1].text.endswith(("</memory-recall>", "</memory-update>")):
        *parts, last = parts
        if last.kind != "text" or not is_added(last.text):
            parts.append(last._replace(text=without_added(last.text)))
    elif speaker == "assistant" and len(parts) == 1 and parts[0].text.startswith("Thought: "):
        parts = _trace(parts[0].text) if "\nAnswer: " in parts[0].text else parts
    return Parsed(speaker, parts, fields)


def _trace(text: str) -> list[Part]:
    """A ReAct agent's history holds a whole turn as one message, tool output included."""
    trace, _, answer = text.rpartition("\nAnswer: ")
    _, *found = _ACTION.split(trace)
    parts: list[Part] = []
    for tool, arguments, rest in zip(found[::3], found[1::3], found[2::3], strict=True):
        observation = rest.rpartition("\nThought: ")[0] or rest
        parts += [Part("call", arguments, tool), Part("result", observation, tool)]
    repeats_result = parts and parts[-1].text == answer
    return parts if repeats_result else [*parts, Part("text", answer)]


def _item(fields: Mapping[str, Any]) -> Parsed:
    """In OpenAI's Responses API, calls, results and reasoning stand in the list with no role."""
    if fields["type"] == "compaction":
        return Parsed("summary", [Part("text", _as_json(fields))], fields)
    parts = list(_parts(fields))
    by_model = all(part.kind == "call" for part in parts)
    if not by_model:
        parts = [part._replace(kind="result") for part in parts]
    return _finished("assistant" if by_model else "tool", parts, {"id": fields.get("id")})


def _parts(content: object) -> Iterator[Part]:
    for block in _as_list(content):
        if isinstance(block, str):
            yield Part("text", block)
        elif isinstance(block, bytes):
            yield Part("text", "[file]")
        elif isinstance(block, int | float):
            yield Part("text", str(block))
        elif block is not None and not is_reasoning(block):
            yield from _block(block)


def _block(block: object) -> Iterator[Part]:
    fields = fields_of(block)
    kind = _kind(fields)
    if "type" not in fields and "block_type" not in fields:
        # Bedrock and Gemini name a block by its key, and keep its fields under that.
        fields = fields_of(fields.get(_naming_key(fields))) or fields
    if kind.endswith(_CALLS):
        yield _call(fields)
    elif kind.endswith(_RESULTS) or kind == "citable":
        output = _first(fields, "content", "output", "response", "result")
        text = _as_json(fields) if output is None else _output(output)
        yield Part("result", text, _first(fields, "name"), _answered_call(fields))
    elif medium := next((medium for medium in _ATTACHMENTS if medium in kind), None):
        yield Part("text", f"[{medium}]" if f"[{medium}]" in PLACEHOLDERS else "[file]")
    elif kind in ("text", "inputtext", "outputtext", "refusal"):
        yield Part("text", str(_first(fields, "text", "refusal") or ""))
    elif kind not in ("cache", "cachepoint"):
        yield Part("result", str(fields.get("text") or _as_json(fields or block)))


def _output(output: object) -> str:
    """A tool's output is text, blocks, or data of its own."""
    if isinstance(output, Mapping) and "type" not in output:
        values = list(output.values())  # Gemini wraps plain text as {"result": text}.
        return values[0] if [type(value) for value in values] == [str] else _as_json(output)
    return "\n".join(part.text for part in _parts(output))


def _call(fields: Mapping[str, Any]) -> Part:
    if not fields:
        raise InvalidInput('each of tool_calls must be a dict with "name" and "args".')
    inner = fields_of(_first(fields, "function", "custom")) or fields
    arguments = _first(inner, "args", "arguments", "input", "tool_kwargs", "action")
    if not isinstance(arguments, str):
        arguments = "" if arguments is None else _as_json(arguments)
    name = _first(inner, "name", "tool_name") or _first(fields, "type")
    id = _first(fields, "call_id", "tool_call_id", "tool_id", "toolUseId", "id")
    return Part("call", arguments, str(name), None if id is None else str(id))


def _answered_call(fields: Mapping[str, Any]) -> str | None:
    id = _first(fields, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId")
    return None if id is None else str(id)


def _kind(fields: Mapping[str, Any]) -> str:
    """The block's type, in lower case and without separators."""
    kind = fields.get("type") or fields.get("block_type") or _naming_key(fields)
    return str(kind).lower().replace("_", "").replace("-", "")


def _naming_key(fields: Mapping[str, Any]) -> str:
    named = (key for key, value in fields.items() if value is not None)
    return next((key for key in named if not str(key).startswith("thought")), "")


def _first(fields: Mapping[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _as_list(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


def _as_json(value: object) -> str:
    def plain(inner: object) -> object:
        return dict(fields_of(inner)) or str(inner)

    return json.dumps(value, ensure_ascii=False, default=plain, skipkeys=True)
