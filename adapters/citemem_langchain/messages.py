"""What memory adds to LangChain's messages."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from pydantic_core import to_json

from citemem import Conversation, Plan


class ModelCall:
    """A request with memory in it, and its reply, whole or in chunks."""

    def __init__(self, talk: Conversation, said: list[BaseMessage]) -> None:
        talk.sync(history := talk.read(said))
        self._talk, self._said, self.request = talk, said, with_memory(talk.plan(history), said)
        self._chunks: list[Any] = []

    def received(self, chunk: Any) -> Any:
        self._chunks.append(chunk)
        is_first_message = len(self._chunks) == 1 and isinstance(chunk, BaseMessage)
        return stamped(chunk, self._talk) if is_first_message else chunk

    def log_reply(self) -> None:
        reply, *more = self._chunks or [AIMessage("")]
        if not isinstance(reply, BaseMessage):  # A structured answer is streamed as it grows.
            answers = (c.get("parsed") if _has_raw(c) else c for c in reversed(self._chunks))
            reply, more = AIMessage(to_json(next(filter(None, answers), None)).decode()), []
        self._talk.sync([*self._said, reply + more if more else reply])


def _has_raw(chunk: Any) -> bool:
    """Whether it is a structured answer with `include_raw=True`."""
    return isinstance(chunk, dict) and chunk.keys() <= {"raw", "parsed", "parsing_error"}


def stamped(reply: BaseMessage, talk: Conversation) -> BaseMessage:
    metadata = reply.response_metadata | {"citemem": talk.pinned()}
    return reply.model_copy(update={"response_metadata": metadata})


def with_memory(plan: Plan, messages: list[Any], system: Any = None) -> list[Any]:
    """A copy that opens with a system message. Many providers take only one."""
    sent = list(messages)
    for position, edit in plan.edits.items():
        sent[position] = _with(sent[position], edit.apply)
    system = system or (sent.pop(0) if sent and sent[0].type == "system" else SystemMessage(""))
    return [_with(system, plan.system_prompt), *sent]


def _with(message: BaseMessage, edit: Callable[[Any], Any]) -> BaseMessage:
    return message.model_copy(update={"content": edit(message.content)})
