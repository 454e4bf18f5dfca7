"""What memory adds to LangChain's messages."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage

from citemem import Conversation


def stamped(reply: BaseMessage, talk: Conversation) -> BaseMessage:
    metadata = reply.response_metadata | {"citemem": talk.pinned()}
    return reply.model_copy(update={"response_metadata": metadata})


def with_memory(talk: Conversation, messages: list[Any], placement: Any = "system") -> list[Any]:
    """A copy that opens with a system message. Many providers take only one."""
    has_system = messages and messages[0].type == "system"
    sent = list(messages) if has_system else [SystemMessage(""), *messages]
    plan = talk.plan(sent, placement=placement)
    for position, edit in plan.edits.items():
        sent[position] = _with(sent[position], edit.apply)
    return [_with(sent[0], plan.system_prompt), *sent[1:]]


def _with(message: BaseMessage, edit: Callable[[Any], Any]) -> BaseMessage:
    return message.model_copy(update={"content": edit(message.content)})
