"""Where the prompt goes among the messages that a model is sent."""

from collections.abc import Sequence
from typing import Any, Self

from llama_index.core.base.llms.types import ChatMessage, TextBlock
from llama_index.core.memory.memory import InsertMethod

from citemem import Prompt


class Remembered(TextBlock):
    """Text from memory. The context engines treat the history as a template; this opts out."""

    def get_template_vars(self) -> list[str]:
        return []

    def format_vars(self, **kwargs: Any) -> Self:
        return self


def question(history: Sequence[ChatMessage], given: str | None) -> tuple[str, int | None]:
    """The user's message that awaits an answer, and its index if the history holds it yet."""
    for index in range(len(history) - 1, -1, -1):
        if history[index].role == "user":
            text = history[index].content or ""
            if history[-1].role != "assistant" and given in (None, text):
                return text, index
            break
    return given or "", None


def placed(
    history: Sequence[ChatMessage],
    prompt: Prompt,
    index: int | None,
    method: InsertMethod,
    *,
    spare: bool,
) -> list[ChatMessage]:
    """`index` is the question's. `spare` opens with a system message that can be dropped."""
    messages = list(history)
    system, late = (prompt.system, prompt.recall) if method == InsertMethod.SYSTEM else ("", prompt)
    if late := str(late):
        if index is None:
            messages.append(_message("user", late))
        else:
            blocks = [Remembered(text=late), *messages[index].blocks]
            messages[index] = messages[index].model_copy(update={"blocks": blocks})
    if system:
        start = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
        texts = ["Memory follows.", system] if spare and not start else [system]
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
