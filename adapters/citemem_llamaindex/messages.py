"""LlamaIndex's messages and ReAct steps, as the core takes them."""

from collections.abc import Sequence

from llama_index.core.agent.react import types as react
from llama_index.core.base.llms.types import ChatMessage

from citemem import Incoming
from citemem_llamaindex.placement import hosts_blocks

_CODE_RESULT = "Result of executing the code given:"


def translated(steps: Sequence[ChatMessage | react.BaseReasoningStep]) -> list[Incoming]:
    return [_incoming(step, before) for before, step in zip([None, *steps], steps, strict=False)]


def _incoming(step: object, before: object) -> Incoming:
    if isinstance(step, react.ActionReasoningStep):
        call = {"name": step.action, "args": str(step.action_input)}
        return {"role": "assistant", "content": "", "tool_calls": [call]}
    if isinstance(step, react.ObservationReasoningStep):
        return {
            "role": "tool",
            "name": getattr(before, "action", None),
            "content": step.observation,
        }
    # After a tool with `return_direct`, the answer only repeats its output.
    if not isinstance(step, ChatMessage):
        repeats = getattr(before, "return_direct", False)
        return {"role": "assistant", "content": "" if repeats else getattr(step, "response", "")}
    extra, blocks = step.additional_kwargs, hosts_blocks(step)
    if step.role == "assistant" and "tool_call_id" in extra:
        return {"role": "assistant", "content": ""}
    if step.role == "user" and (step.content or "").startswith(_CODE_RESULT):  # from CodeActAgent
        return {"role": "tool", "name": "execute", "content": blocks}
    # Some LLM classes keep tool calls in the provider's own shape, instead of in blocks.
    in_blocks = any(block.block_type == "tool_call" for block in blocks)
    return {
        "role": step.role.value,
        "content": blocks,
        "name": extra.get("name"),
        "tool_calls": [] if in_blocks else extra.get("tool_calls", []),
        "tool_call_id": extra.get("tool_call_id"),
    }
