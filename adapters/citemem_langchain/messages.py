"""What memory adds to LangChain's messages."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage

from citemem import Conversation


def stamped(reply: BaseMessage, talk: Conversation) -> BaseMessage:
    metadata = reply.response_metadata | {"citemem": talk.pinned()}
    return reply.model_copy(update={"response_metadata": metadata})


def with_memory(
    talk: Conversation, messages: list[Any], system: Any = None, placement: Any = "system"
) -> list[Any]:
    """A copy that opens with a system message. Many providers take only one."""
    plan, sent = talk.plan(messages, placement=placement), list(messages)
    for position, edit in plan.edits.items():
        sent[position] = _with(sent[position], edit.apply)
    system = system or (sent.pop(0) if sent and sent[0].type == "system" else SystemMessage(""))
    return [_with(system, plan.system_prompt), *sent]


def _with(message: BaseMessage, edit: Callable[[Any], Any]) -> BaseMessage:
    return message.model_copy(update={"content": edit(message.content)})
