"""An agent's steps, as the core takes them. It reads a plain `ChatMessage` itself."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.agent.react.types import ActionReasoningStep, ObservationReasoningStep
from llama_index.core.base.llms.types import ChatMessage


def translated(steps: Sequence[Any]) -> list[object]:
    pairs = zip([None, *steps], steps, strict=False)
    return [_message(s) if isinstance(s, ChatMessage) else _react(s, before) for before, s in pairs]


def _message(message: ChatMessage) -> object:
    if message.role == "assistant" and "tool_call_id" in message.additional_kwargs:
        return {"role": "assistant", "content": ""}  # It repeats a `return_direct` tool's output.
    if message.role == "user" and str(message.content).startswith("Result of executing the code"):
        return {"role": "tool", "name": "execute", "content": message.blocks}  # from CodeActAgent
    return message


def _react(step: Any, before: Any) -> object:
    if isinstance(step, ActionReasoningStep):
        call = {"name": step.action, "args": str(step.action_input)}
        return {"role": "assistant", "content": "", "tool_calls": [call]}
    if isinstance(step, ObservationReasoningStep):
        tool = getattr(before, "action", None)
        return {"role": "tool", "name": tool, "content": step.observation}
    repeats_output = getattr(before, "return_direct", False)
    return {"role": "assistant", "content": "" if repeats_output else getattr(step, "response", "")}
