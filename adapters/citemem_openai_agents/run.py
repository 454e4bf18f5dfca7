"""One run: logging its messages, and adding memory to each request."""

import asyncio
import inspect
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, Handoff, ModelResponse, RunHooks, Session
from agents.handoffs import get_conversation_history_wrappers
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData

from citemem import Conversation
from citemem.kit import label

_NO_TOOLS = "You yourself have none of the memory tools, so do not call them."


class MemoryTool(FunctionTool):
    """One of citemem's."""


class Run(RunHooks[Any]):
    """An agent that is used as a tool inherits the run's filter, but not its hooks."""

    def __init__(
        self,
        talk: Conversation,
        session: Session | None,
        hooks: RunHooks[Any] | None,
        filter: CallModelInputFilter | None,
    ) -> None:
        """`hooks` and `filter` are the caller's own, and run first."""
        self.talk, self._hooks, self._filter = talk, hooks or RunHooks(), filter
        self._session = session
        self.open_calls: set[str] = set()
        self._agent: Agent[Any] | None = None
        self._history: list[Any] = []
        for name in ("on_llm_start", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(self._hooks, name))

    def seen(self) -> list[Any]:
        return list(map(_read, self._history))

    async def on_agent_start(self, context: Any, agent: Agent[Any]) -> None:
        await self._hooks.on_agent_start(context, agent)
        self._agent, self.open_calls = agent, set()

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        await self._hooks.on_llm_end(context, agent, response)
        self._history += response.to_input_items()
        self.open_calls = {item.call_id for item in response.output if item.type == "function_call"}

    async def on_agent_end(self, context: Any, agent: Agent[Any], output: Any) -> None:
        await self._hooks.on_agent_end(context, agent, output)
        await asyncio.to_thread(self.talk.sync, self.seen())

    async def filter(self, data: CallModelData[Any]) -> ModelInputData:
        is_own = data.agent is self._agent and self._answers_open_calls(data.model_data.input)
        given = self._filter(data) if self._filter else data.model_data
        given = await given if inspect.isawaitable(given) else given
        return await asyncio.to_thread(self._step, data.agent, given) if is_own else given

    def _answers_open_calls(self, items: list[Any]) -> bool:
        """If not, the request is from an agent that has itself as a tool."""
        return not self.open_calls or any(item.get("call_id") in self.open_calls for item in items)

    def _step(self, agent: Agent[Any], given: ModelInputData) -> ModelInputData:
        self._history = list(given.input)
        if self.talk.session is None and self._session is not None:  # Some have no id until used.
            self.talk = replace(self.talk, session=label("session", self._session.session_id))
        others = [tool.name for tool in agent.tools if not isinstance(tool, MemoryTool)]
        handoffs = {*self.talk.handoffs, *map(_tool_name, agent.handoffs), *_used(given.input)}
        talk = self.talk.beside(others, rename=False).named_after(self.seen())
        self.talk = replace(talk, handoffs=tuple(handoffs))
        opening = {"role": "system", "content": given.instructions or ""}
        system, *items = self.talk.prepare([opening, *given.input], read_as=_read)
        if len(others) == len(agent.tools):
            return ModelInputData(items, f"{system['content']}\n\n{_NO_TOOLS}")
        return ModelInputData(items, system["content"])


def _read(item: Any) -> Any:
    """An item as citemem should read it."""
    content = item.get("content")
    # A nested handoff folds the history, tool output included, into an assistant's message.
    if item.get("role") == "assistant" and get_conversation_history_wrappers()[0] in str(content):
        return {"role": "summary", "content": content}
    # Over Chat Completions all items have one id, so each would read as an edit of the last.
    return {key: value for key, value in item.items() if key != "id"}


def _tool_name(target: Agent[Any] | Handoff[Any, Any]) -> str:
    return target.tool_name if isinstance(target, Handoff) else Handoff.default_tool_name(target)


def _used(items: list[Any]) -> set[str]:
    """The handoffs in a history, whose agents this run may not know."""
    handed = {i.get("call_id") for i in items if str(i.get("output")).startswith('{"assistant": ')}
    names = (item.get("name") or "" for item in items if item.get("call_id") in handed)
    return {name for name in names if name.startswith("transfer_to_")}
