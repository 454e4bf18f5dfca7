"""Where the prompt goes among the messages that a model is sent."""

from collections.abc import Sequence
from typing import Any, Self

from llama_index.core.base.llms.types import ChatMessage, TextBlock

from citemem import Plan


class Remembered(TextBlock):
    """Text from memory. The context engines treat the history as a template; this opts out."""

    def get_template_vars(self) -> list[str]:
        return []

    def format_vars(self, **kwargs: Any) -> Self:
        return self


def placed(history: Sequence[ChatMessage], plan: Plan, *, spare: bool) -> list[ChatMessage]:
    """`spare` opens with a system message that can be dropped."""
    messages = list(history)
    for position, edit in plan.edits.items():
        if position >= len(history):  # A chat engine adds the question itself.
            messages.append(_message("user", edit.text))
        else:
            blocks = [Remembered(text=edit.text), *messages[position].blocks]
            messages[position] = messages[position].model_copy(update={"blocks": blocks})
    if plan.system:
        start = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
        texts = ["Memory follows.", plan.system] if spare and not start else [plan.system]
        messages[start:start] = [_message("system", text) for text in texts]
    return messages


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


def _message(role: str, text: str) -> ChatMessage:
    return ChatMessage(role=role, blocks=[Remembered(text=text)])
