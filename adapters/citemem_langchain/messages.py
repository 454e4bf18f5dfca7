"""LangChain's messages as the core takes them."""

from collections.abc import Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage

from citemem.model.kinds import TOOLS
from citemem.transcripts.normalize import Incoming

M = TypeVar("M", bound=BaseMessage)

_ROLES = {
    **dict.fromkeys(("human", "user", "HumanMessageChunk"), "user"),
    **dict.fromkeys(("ai", "assistant", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("system", "developer", "SystemMessageChunk"), "system"),
}


def role(message: BaseMessage) -> str:
    """What middleware adds in the user's place is a summary, or else counts as tool output."""
    found = _ROLES.get(message.role if message.type == "chat" else message.type, "tool")  # type: ignore[attr-defined]
    if found == "user" and (source := message.additional_kwargs.get("lc_source")):
        return "summary" if source == "summarization" else "tool"
    return found


def incoming(messages: Sequence[BaseMessage], *, delegated: bool = False) -> list[Incoming]:
    """In a `delegated` run, the messages in the user's place were written by another agent."""
    return [_incoming(message, delegated) for message in messages]


def _incoming(message: BaseMessage, delegated: bool) -> Incoming:
    speaker = role(message)
    made: dict[str, Any] = {
        "role": "assistant" if delegated and speaker == "user" else speaker,
        "content": message.content,
        "id": message.id,
        "name": message.name,
    }
    if message.type == "ai":
        made["tool_calls"] = message.tool_calls  # type: ignore[attr-defined]
    elif message.type == "tool":
        made["tool_call_id"] = message.tool_call_id  # type: ignore[attr-defined]
    return made


def last_asked(messages: Sequence[BaseMessage]) -> int | None:
    """Where the user's last message is."""
    return next((n for n in reversed(range(len(messages))) if role(messages[n]) == "user"), None)


def after(messages: Sequence[BaseMessage], id: str | None) -> int | None:
    """Where the messages after the one with this id start."""
    places = reversed(range(len(messages))) if id else ()
    return next((n + 1 for n in places if messages[n].id == id), None)


def count_logged(messages: Sequence[BaseMessage]) -> int:
    """How many of these a transcript holds, without the cost of converting them."""
    count = 0
    for message in messages:
        if (speaker := role(message)) == "assistant" and not message.content:
            count += any(call["name"] not in TOOLS for call in getattr(message, "tool_calls", ()))
        elif speaker == "tool":
            count += message.name not in TOOLS
        else:
            count += speaker in ("user", "assistant")
    return count


def extended(message: M, text: str) -> M:
    """A copy with more text at its end. Blocks keep their images and cache marks."""
    old = message.content
    if isinstance(old, str):
        return message.model_copy(update={"content": f"{old}\n\n{text}" if old else text})
    return message.model_copy(update={"content": [*old, {"type": "text", "text": text}]})
