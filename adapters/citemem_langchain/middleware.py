"""The whole integration for `create_agent`: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    PrivateStateAttr,
)
from langgraph.config import get_config
from langgraph.runtime import Runtime
from langgraph.types import Command

from citemem import AsyncMemory, Conversation, GuardedRun, Host, InvalidInput, Memory
from citemem.kit import field_of
from citemem_langchain import runs
from citemem_langchain.before_summary import Snapshots
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.messages import stamped, with_memory
from citemem_langchain.tools import MemoryTool, memory_tools

Update = dict[str, Any] | None


class MemoryState(AgentState[Any]):
    citemem: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any, Any]):
    """Takes `user_id`, `project` and `remember` from the run's context or config."""

    state_schema = MemoryState

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        distill_with: Distiller | None = None,
        placement: Literal["system", "message"] = "system",
    ) -> None:
        """`placement="message"` puts the profile with a user's message."""
        if placement not in ("system", "message"):
            raise InvalidInput(f"placement must be system or message; got {placement!r:.60}.")
        self._placement, self._snapshots = placement, Snapshots()
        self._host = Host(memory, distill_with=distiller(distill_with))
        # Offered with each request, since a registered tool would silently replace its namesake.
        renamed = self._host.memory.with_settings
        self._tools = cache(lambda prefix: memory_tools(renamed(tool_prefix=prefix)))
        self.flush, self.close = self._host.flush, self._host.close

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        talk = runs.conversation(self._host, runtime.context, get_config())
        talk = self._host.on_thread(talk, state["messages"], state.get("citemem"))
        run = _run(talk, state).start(state["messages"])
        self._snapshots.take(run["id"], state["messages"])
        return {"citemem": run}

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        self._snapshots.take(state.get("citemem", {}).get("id"), state["messages"])
        return None

    async def abefore_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return self.before_model(state, runtime)  # It waits for nothing, so it needs no thread.

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        sent, run = self._step(request)
        return _answered(run, request, handler(sent))

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        sent, run = await asyncio.to_thread(self._step, request)
        return _answered(run, request, await handler(sent))

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        tools = self._tools(field_of(field_of(request.state, "citemem"), "tool_prefix"))
        own = next((tool for tool in tools if tool.name == request.tool_call["name"]), None)
        return handler(request.override(tool=own) if own else request)

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return await self.wrap_tool_call(request, handler)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        talk = runs.conversation(self._host, runtime.context, get_config(), state)
        return {"citemem": _run(talk, state).finish(state["messages"])}

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _step(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], GuardedRun]:
        """Logs what is new, and adds memory to the request. The agent's messages stay as is."""
        talk = runs.conversation(self._host, request.runtime.context, get_config(), request.state)
        listed = {tool.name for tool in self._tools(self._host.memory.settings.tool_prefix)}
        others = [t for t in request.tools if not (isinstance(t, MemoryTool) and t.name in listed)]
        run_id = field_of(request.state.get("citemem"), "id")
        said = self._snapshots.before_summary(run_id, request.state["messages"])
        talk = talk.beside(field_of(tool, "name") for tool in others).named_after(said)
        (run := _run(talk, request.state)).log(history := talk.read(said))
        history = history if request.messages == said else request.messages
        plan = talk.plan(history, placement=self._placement)
        system, *sent = with_memory(plan, request.messages, request.system_message)
        tools = [*self._tools(talk.memory.settings.tool_prefix), *others]
        return request.override(system_message=system, messages=sent, tools=tools), run


def _run(talk: Conversation, state: Any) -> GuardedRun:
    """As a node of a larger graph, an agent starts each run without its own state."""
    return GuardedRun(talk, state.get("citemem", {}), not runs.outer_graphs(get_config()))


def _answered(run: GuardedRun, request: Any, reply: Any) -> ExtendedModelResponse[Any]:
    reply = replace(reply, result=[stamped(message, run.talk) for message in reply.result])
    state = run.answered(request.state["messages"], reply.result)
    return ExtendedModelResponse(reply, Command(update={"citemem": state}))
