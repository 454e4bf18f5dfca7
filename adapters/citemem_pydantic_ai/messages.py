"""Pydantic AI's messages as citemem reads them, and a plan carried out on them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai

from citemem import Edit, Plan

Place = tuple[int, int]
"""The position of a message, and of a part in it."""


def stamp(message: ai.ModelMessage) -> Any:
    """A response's `Conversation.pinned`, and `prompted`: whether it answers a run's prompt."""
    return (message.metadata or {}).get("citemem", {})


def read(
    messages: Sequence[Any], outputs: Collection[str], prompted: bool, start: int = 0
) -> dict[Place, Any]:
    """`outputs` names the tools for structured answers. `prompted` is of the coming response."""
    found: dict[Place, Any] = {}
    for at, message in enumerate(messages[start:], start):
        asks = stamp(messages[at + 1]).get("prompted") if at + 1 < len(messages) else prompted
        for part_at, each in _read(message, outputs, asks):
            found[at, part_at] = each
    return found


def edited(messages: Sequence[ai.ModelMessage], places: list[Place], plan: Plan) -> list[Any]:
    """Copies, so that the agent's own history stays as it is."""
    result: list[Any] = list(messages)
    for position, edit in sorted(plan.edits.items(), reverse=True):
        at, part_at = places[position]
        parts = list(result[at].parts)
        if edit.drop_reasoning:  # OpenAI looks up a part by its id, and insists on its reasoning.
            kept = (part for part in parts if not isinstance(part, ai.ThinkingPart))
            parts = [replace(p, id=None) if hasattr(p, "id") else p for p in kept]
        elif isinstance(result[at], ai.ModelRequest):
            parts[part_at : part_at + 1] = _edited(parts[part_at], edit)
        result[at] = replace(result[at], parts=parts or [ai.TextPart("…")])
    return result


def _read(message: Any, outputs: Collection[str], asks: bool) -> Iterator[tuple[int, Any]]:
    if isinstance(message, ai.ModelResponse):
        if ai.CompactionPart in map(type, message.parts):
            yield -1, {"role": "summary", "content": "[summary]"}
        blocks = [_block(part, outputs) for part in message.parts]
        yield 0, {"role": "assistant", "content": blocks, "response_metadata": message.metadata}
        return
    speaker = "user"
    for at, part in enumerate(message.parts):
        if isinstance(part, ai.UserPromptPart):
            is_prompt = asks and ai.UserPromptPart not in map(type, message.parts[at + 1 :])
            said = part.content if isinstance(part.content, str) else [*map(_item, part.content)]
            yield at, {"role": "user" if is_prompt else speaker, "content": said}
        elif isinstance(part, ai.ToolReturnPart):
            if part.tool_name in outputs and part.outcome == "success":
                continue  # It only acknowledges the answer.
            speaker = "tool"  # What a tool adds to its result comes as a user prompt.
            content = [part.model_response_str(wrap_if_error=False), *map(_item, part.files)]
            yield at, {"role": "tool", "content": content, "name": part.tool_name}
        elif isinstance(part, ai.RetryFeedbackPart):
            yield at, {"role": "tool", "content": part.model_response()}
        elif isinstance(part, ai.CompactionPart | ai.CapabilityPart | ai.SpeechPart):
            yield at, {"role": "summary", "content": "[summary]"}  # Not logged, and not trusted.


def _block(part: ai.ModelResponsePart, outputs: Collection[str]) -> object:
    if isinstance(part, ai.ToolCallPart) and part.tool_name in outputs:
        return part.args_as_json_str()
    if isinstance(part, ai.BaseToolCallPart):
        return {"type": "tool_use", "name": part.tool_name, "input": part.args_as_json_str()}
    if isinstance(part, ai.BaseToolReturnPart):  # of a tool that the provider ran
        return {"type": "tool_result", "name": part.tool_name, "content": part.model_response_str()}
    return part.content if isinstance(part, ai.TextPart) else None


def _item(item: ai.UserContent) -> object:
    if isinstance(item, str | ai.TextContent):
        return item if isinstance(item, str) else item.content
    return None if isinstance(item, ai.CachePoint) else "[file]"


def _edited(part: Any, edit: Edit) -> list[ai.ModelRequestPart]:
    if type(part) is ai.ToolReturnPart:
        text = edit.apply(part.model_response_str(wrap_if_error=False))
        return [replace(part, content=[text, *part.files] if part.files else text)]
    if isinstance(part, ai.UserPromptPart) and (isinstance(part.content, str) or edit.drop_content):
        return [replace(part, content=edit.apply(part.content))]
    return [part, ai.UserPromptPart(edit.text)] if edit.text else [part]
