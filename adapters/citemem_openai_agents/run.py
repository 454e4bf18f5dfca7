"""One run: logging its messages, and adding memory to each request."""

import asyncio
import inspect
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, Handoff, ItemHelpers, ModelResponse, RunHooks, RunState
from agents.handoffs import get_conversation_history_wrappers
from agents.run_config import CallModelData, ModelInputData
from agents.run_internal.guardrails import _input_guardrail_tool_gate

from citemem import RunHistory
from citemem.kit import label

guardrail_gate = _input_guardrail_tool_gate
"""Set during any run. Nothing public tells whether its input guardrails have finished."""
_NO_TOOLS = "\n\nYou yourself have none of the memory tools, so do not call them."


class MemoryTool(FunctionTool):
    """One of citemem's."""


class Run(RunHooks[Any]):
    """An agent that is used as a tool inherits the run's filter, but not its hooks."""

    def __init__(
        self, history: RunHistory, input: Any, options: dict[str, Any], caller: "Run | None"
    ) -> None:
        """The `hooks` and filter in `options` are the caller's own, and run first."""
        self.history, self._input, self._caller = history, input, caller
        self._session, self._hooks = options.get("session"), options.get("hooks") or RunHooks()
        self._filter = options["run_config"].call_model_input_filter
        self.open_calls: set[str] = set()
        self._agent: Agent[Any] | None = None
        self._gate: Any = None
        for name in ("on_llm_start", "on_agent_end", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(self._hooks, name))

    def has_passed(self) -> bool:
        """Whether the input guardrails, which run beside the model, have let the input through."""
        if self._gate is None:
            return isinstance(self._input, RunState)
        task = self._gate.task
        if task and (not task.done() or task.cancelled() or task.exception()):
            return False
        return not self._gate.rejection and (not self._caller or self._caller.has_passed())

    async def wait_for_guardrails(self) -> None:
        if self._gate and self._gate.task:
            await asyncio.wait([self._gate.task])
            await asyncio.to_thread(self.log, with_reply=False)

    def log(self, *, with_reply: bool) -> None:
        """A reply may be logged only once the run has ended, and output guardrails passed it."""
        if self.has_passed():
            self.history.log(with_reply=with_reply)
        elif not isinstance(self._input, RunState):
            self.history.withhold(ItemHelpers.input_to_new_input_list(self._input))

    async def on_agent_start(self, context: Any, agent: Agent[Any]) -> None:
        await self._hooks.on_agent_start(context, agent)
        self._agent, self.open_calls = agent, set()

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        await self._hooks.on_llm_end(context, agent, response)
        self.history.reply, self.history.reply_id = response.to_input_items(), response.response_id
        self.open_calls = {item.call_id for item in response.output if item.type == "function_call"}

    async def filter(self, data: CallModelData[Any]) -> ModelInputData:
        is_own = data.agent is self._agent and self._answers_open_calls(data.model_data.input)
        given = self._filter(data) if self._filter else data.model_data
        given = await given if inspect.isawaitable(given) else given
        if not is_own:
            return given
        self._gate = self._gate or guardrail_gate.get()
        return await asyncio.to_thread(self._step, data.agent, given)

    def _answers_open_calls(self, items: list[Any]) -> bool:
        """If not, the request is from an agent that has itself as a tool."""
        return not self.open_calls or any(item.get("call_id") in self.open_calls for item in items)

    def _step(self, agent: Agent[Any], given: ModelInputData) -> ModelInputData:
        talk = self.history.talk
        if talk.session is None and self._session is not None:  # Some have no id until used.
            talk = replace(talk, session=label("session", self._session.session_id))
        others = [tool.name for tool in agent.tools if not isinstance(tool, MemoryTool)]
        handoffs = {*talk.handoffs, *map(_tool_name, agent.handoffs), *_used(given.input)}
        self.history.talk = replace(talk.beside(others, rename=False), handoffs=tuple(handoffs))
        log = self.has_passed()
        system, items = self.history.request(given.instructions or "", given.input, log=log)
        return ModelInputData(
            items, system + (_NO_TOOLS if len(others) == len(agent.tools) else "")
        )


def readable(item: Any) -> Any:
    """An item as citemem should read it."""
    content = item.get("content")
    # A nested handoff folds the history, tool output included, into an assistant's message.
    if item.get("role") == "assistant" and get_conversation_history_wrappers()[0] in str(content):
        return {"role": "summary", "content": content}
    # Over Chat Completions all items have one id, so each would read as an edit of the last.
    return {**item, "id": None} if "id" in item else item


def _tool_name(target: Agent[Any] | Handoff[Any, Any]) -> str:
    return target.tool_name if isinstance(target, Handoff) else Handoff.default_tool_name(target)


def _used(items: list[Any]) -> set[str]:
    """The handoffs in a history, whose agents this run may not know."""
    handed = {i.get("call_id") for i in items if str(i.get("output")).startswith('{"assistant": ')}
    names = (item.get("name") or "" for item in items if item.get("call_id") in handed)
    return {name for name in names if name.startswith("transfer_to_")}
