"""LlamaIndex's messages and ReAct steps, as the core takes them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from llama_index.core.agent.react.types import (
    ActionReasoningStep,
    BaseReasoningStep,
    ObservationReasoningStep,
    ResponseReasoningStep,
)
from llama_index.core.base.llms.types import ChatMessage, ContentBlock
from pydantic import BaseModel

from citemem.transcripts.normalize import Incoming

_CODE_RESULT = "Result of executing the code given:"
_ACTION = re.compile(r"^Action: (\S+)\nAction Input: (\{.*\})\nObservation: ", re.MULTILINE)


def translated(
    steps: Iterable[ChatMessage | BaseReasoningStep], unanswered: list[Incoming] | None = None
) -> list[Incoming]:
    """What was said and done. Translating more steps only ever adds to the end.

    `unanswered` carries the tool calls that await a result from one batch to the next.
    """
    said: list[Incoming] = []
    unanswered = [] if unanswered is None else unanswered
    before: object = None
    for step in steps:
        if isinstance(step, ChatMessage):
            said += _message(step, unanswered)
        elif isinstance(step, ActionReasoningStep):
            said.append(_action(step.action, str(step.action_input)))
        elif isinstance(step, ObservationReasoningStep):
            said += result(getattr(before, "action", None), step.observation)
        # After `return_direct`, the answer only repeats the tool's output.
        elif isinstance(step, ResponseReasoningStep) and not getattr(
            before, "return_direct", False
        ):
            said.append({"role": "assistant", "content": step.response})
        before = step
    return said


def result(tool: str | None, output: object) -> list[Incoming]:
    """A handoff's output is only the agent's own reason for it, so it is not outside text."""
    return [] if tool == "handoff" else [{"role": "tool", "name": tool, "content": output}]


def _message(message: ChatMessage, unanswered: list[Incoming]) -> list[Incoming]:
    role, extra, text = message.role.value, message.additional_kwargs, message.content or ""
    content = _content(message.blocks)
    if role in ("tool", "function"):
        # Results do not name their tool, and some providers give every call the same id.
        call = next((c for c in unanswered if c["id"] == extra.get("tool_call_id")), None)
        if call:
            unanswered.remove(call)
        return result(call["name"] if call else extra.get("name"), content)
    if role == "user" and text.startswith(_CODE_RESULT):  # How CodeActAgent reports a run.
        return result("execute", content)
    if role == "assistant" and "tool_call_id" in extra:  # `return_direct` repeats the result.
        return []
    if role == "assistant" and text.startswith("Thought: ") and "\nAnswer: " in text:
        return _trace(text)
    if calls := _calls(message):
        unanswered[:] = calls
    return [{"role": role, "content": content, "tool_calls": calls, "name": extra.get("name")}]


def _content(blocks: Sequence[ContentBlock]) -> list[Any]:
    parts: list[Any] = []
    for block in blocks:
        if block.block_type == "text":
            parts.append(block.text)
        elif block.block_type == "citable":
            parts += _content(block.content)
        elif block.block_type in ("image", "audio", "video", "document"):
            parts.append({"type": block.block_type})
    return parts


def _calls(message: ChatMessage) -> list[Incoming]:
    return [
        {"id": block.tool_call_id, "name": block.tool_name, "args": block.tool_kwargs}
        for block in message.blocks
        if block.block_type == "tool_call"
    ] or [_provider_call(call) for call in message.additional_kwargs.get("tool_calls") or ()]


def _provider_call(given: object) -> Incoming:
    """Some LLM classes keep calls in the provider's own shape, instead of in blocks."""
    call = given.model_dump() if isinstance(given, BaseModel) else given
    call = call if isinstance(call, Mapping) else {}
    fields = {**call, **(call.get("function") or {})}

    def first(*keys: str) -> Any:
        return next((fields[key] for key in keys if fields.get(key)), "")

    name = first("name", "tool_name")
    return {
        "id": first("id", "tool_id", "toolUseId") or name,
        "name": name,
        "args": first("arguments", "args", "input", "tool_kwargs"),
    }


def _action(tool: str, arguments: str) -> Incoming:
    return {"role": "assistant", "tool_calls": [{"name": tool, "args": arguments}]}


def _trace(text: str) -> list[Incoming]:
    """A past ReAct turn, which a chat history holds as one message, observations included."""
    steps, _, answer = text.rpartition("\nAnswer: ")
    _, *parts = _ACTION.split(steps)
    said: list[Incoming] = []
    for tool, arguments, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        said += [_action(tool, arguments), *result(tool, rest.rpartition("\nThought: ")[0] or rest)]
    if said and said[-1].get("content") == answer:
        return said
    return [*said, {"role": "assistant", "content": answer}]
