"""Where the prompt goes among the messages that a model is sent."""

from collections.abc import Sequence
from typing import Any, Self

from llama_index.core.base.llms.types import ChatMessage, TextBlock

from citemem import Edit, Plan


class Remembered(TextBlock):
    """Text from memory. The context engines treat the history as a template; this opts out."""

    def get_template_vars(self) -> list[str]:
        return []

    def format_vars(self, **kwargs: Any) -> Self:
        return self


def placed(history: Sequence[ChatMessage], plan: Plan, *, in_agent: bool) -> list[ChatMessage]:
    messages = [edited(message, plan.edits.get(n)) for n, message in enumerate(history)]
    if plan.system:
        start = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
        # A ReActAgent with no system prompt discards the first system message.
        texts = ["", plan.system] if in_agent and not start else [plan.system]
        messages[start:start] = [remembered("system", text) for text in texts]
    return messages


def edited(message: ChatMessage, edit: Edit | None) -> ChatMessage:
    if edit is None:
        return message
    blocks: list[Any] = [TextBlock(text=text) for text in edit.results.values()]
    blocks = blocks or list(message.blocks)
    if edit.drop_reasoning:
        blocks = [block for block in blocks if block.block_type != "thinking"]
    if edit.text:  # An agent puts its state into the last block of the user's message.
        blocks.insert(0 if message.role == "user" else len(blocks), Remembered(text=edit.text))
    return message.model_copy(update={"blocks": blocks})


def merge_system_messages(messages: list[ChatMessage]) -> None:
    """Agents and engines put their own system message before memory's. Many providers take one."""
    while len(messages) > 1 and all(getattr(m, "role", None) == "system" for m in messages[:2]):
        if type(messages[1].blocks[0]) is not Remembered:
            return
        first, ours = messages[0], messages.pop(1).content
        if ours and first.content:
            blocks = [*first.blocks, Remembered(text=f"\n{ours}")]
            messages[0] = first.model_copy(update={"blocks": blocks})
        elif ours:
            messages[0] = remembered("system", ours)


def unplaced(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A history that came from `get` and is handed back, without what was placed in it."""
    kept = []
    for message in messages:
        blocks = [block for block in message.blocks if type(block) is not Remembered]
        if len(blocks) == len(message.blocks):
            kept.append(message)
        elif blocks:
            kept.append(message.model_copy(update={"blocks": blocks}))
    return kept


def remembered(role: str, text: str) -> ChatMessage:
    return ChatMessage(role=role, blocks=[Remembered(text=text)])
