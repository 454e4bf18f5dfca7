"""LlamaIndex's messages and ReAct steps, as the core takes them."""

import re
from collections.abc import Iterable

from llama_index.core.agent.react import types as react
from llama_index.core.base.llms.types import ChatMessage

from citemem import Incoming
from citemem_llamaindex.placement import hosts_blocks

_CODE_RESULT = "Result of executing the code given:"
_ACTION = re.compile(r"^Action: (\S+)\nAction Input: (\{.*\})\nObservation: ", re.MULTILINE)


def translated(steps: Iterable[ChatMessage | react.BaseReasoningStep]) -> list[Incoming]:
    """What was said and done. Translating more steps only ever adds to the end."""
    messages: list[Incoming] = []
    before: object = None
    handoffs: list[object] = []
    for step in steps:
        if isinstance(step, react.ActionReasoningStep):
            messages.append(_action(step.action, str(step.action_input)))
        elif isinstance(step, react.ObservationReasoningStep):
            messages += result(getattr(before, "action", None), step.observation)
        elif isinstance(step, react.ResponseReasoningStep):
            if not getattr(before, "return_direct", False):  # That answer repeats the result.
                messages.append({"role": "assistant", "content": step.response})
        elif isinstance(step, ChatMessage) and step.role == "tool":
            if step.additional_kwargs.get("tool_call_id") not in handoffs:
                messages.append(incoming(step))
        elif isinstance(step, ChatMessage):
            calls = (block for block in step.blocks if block.block_type == "tool_call")
            handoffs = [call.tool_call_id for call in calls if call.tool_name == "handoff"]
            messages += _spoken(step)
        before = step
    return messages


def incoming(message: ChatMessage) -> Incoming:
    """Some LLM classes keep tool calls in the provider's own shape, instead of in blocks."""
    extra = message.additional_kwargs
    in_blocks = any(block.block_type == "tool_call" for block in message.blocks)
    is_code_result = message.role == "user" and (message.content or "").startswith(_CODE_RESULT)
    return {
        "role": "tool" if is_code_result else message.role.value,
        "content": hosts_blocks(message),
        "name": "execute" if is_code_result else extra.get("name"),
        "tool_calls": [] if in_blocks else extra.get("tool_calls", []),
        "tool_call_id": extra.get("tool_call_id"),
    }


def result(tool: str | None, output: object) -> list[Incoming]:
    """A handoff's output is only the agent's own reason for it, so it is not outside text."""
    return [] if tool == "handoff" else [{"role": "tool", "name": tool, "content": output}]


def _spoken(message: ChatMessage) -> list[Incoming]:
    text, by_model = message.content or "", message.role == "assistant"
    if by_model and "tool_call_id" in message.additional_kwargs:  # It repeats a direct result.
        return []
    if by_model and text.startswith("Thought: ") and "\nAnswer: " in text:
        return _trace(text)
    return [incoming(message)]


def _action(tool: str, arguments: str) -> Incoming:
    return {"role": "assistant", "content": "", "tool_calls": [{"name": tool, "args": arguments}]}


def _trace(text: str) -> list[Incoming]:
    """A past ReAct turn, which a chat history holds as one message, observations included."""
    trace, _, answer = text.rpartition("\nAnswer: ")
    _, *parts = _ACTION.split(trace)
    steps: list[Incoming] = []
    for tool, arguments, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        observation = rest.rpartition("\nThought: ")[0] or rest
        steps += [_action(tool, arguments), *result(tool, observation)]
    repeats_result = steps and steps[-1]["content"] == answer
    return steps if repeats_result else [*steps, {"role": "assistant", "content": answer}]
