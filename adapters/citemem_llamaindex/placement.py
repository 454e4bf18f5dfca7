"""Carrying out the core's plan on the messages that a model is sent."""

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


def placed(history: list[ChatMessage], plan: Plan, scratchpad: list[Any] | None) -> list[Any]:
    """An agent sends its `scratchpad` after the history, so that is edited where it lies."""
    steps = unplaced(scratchpad or [])
    edited = [_edited(m, plan.edits.get(n)) for n, m in enumerate([*history, *steps])]
    messages = edited[: len(history)]
    if scratchpad:
        scratchpad[:] = edited[len(history) :]
    messages += [_own("user", e.text) for n, e in plan.edits.items() if n >= len(edited) and e.text]
    if plan.system:
        start = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
        # A ReActAgent with no system prompt discards the first system message.
        texts = ["", plan.system] if scratchpad is not None and not start else [plan.system]
        messages[start:start] = [_own("system", text) for text in texts]
    return messages


def unplaced(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Copies without what `get` placed in them. Agents edit messages and blocks in place."""
    copies = []
    for message in messages:
        blocks = [block.model_copy() for block in message.blocks if type(block) is not Remembered]
        if blocks or not message.blocks:
            extra = dict(message.additional_kwargs)
            copies.append(message.model_copy(update={"blocks": blocks, "additional_kwargs": extra}))
    return copies


def merge_system_messages(messages: list[Any]) -> None:
    """Agents and engines put their own system message before memory's. Many providers take one."""
    while [getattr(m, "role", "") for m in messages[:2]] == ["system", "system"]:
        if unplaced(messages[1:2]):
            return
        if text := messages.pop(1).content:
            before = messages[0].blocks if messages[0].content else []
            blocks = [*before, Remembered(text=f"\n{text}" if before else text)]
            messages[0] = messages[0].model_copy(update={"blocks": blocks})


def _edited(message: ChatMessage, edit: Edit | None) -> ChatMessage:
    if "citemem" in message.additional_kwargs:  # A provider would refuse this stamp.
        [message] = unplaced([message])
        del message.additional_kwargs["citemem"]
    if edit is None:
        return message
    blocks: list[Any] = [
        TextBlock(text=edit.cleared(block.text)) if type(block) is TextBlock else block
        for block in filter(edit.keeps, message.blocks)
    ]
    if edit.text:  # An agent puts its state into the last block of the user's message.
        blocks.insert(0 if message.role == "user" else len(blocks), Remembered(text=edit.text))
    return message.model_copy(update={"blocks": blocks})


def _own(role: str, text: str) -> ChatMessage:
    return ChatMessage(role=role, blocks=[Remembered(text=text)])
