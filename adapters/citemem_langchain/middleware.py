"""The whole integration for `create_agent`: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal, NotRequired
from uuid import uuid4

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langgraph.config import get_config
from langgraph.runtime import Runtime
from langgraph.types import Command

from citemem import AsyncMemory, Conversation, Host, InvalidInput, Memory
from citemem_langchain import runs
from citemem_langchain.before_summary import Snapshots
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.messages import stamped, with_memory
from citemem_langchain.tools import MemoryTool, memory_tools

Run = dict[str, Any]
"""`Conversation.pinned`, the run's `id` and `stage`, and the ids of two messages. Nothing is logged
up to `logged`. `unchecked` is the input or reply that other middleware may yet block."""
Update = dict[str, Any] | None


class MemoryState(AgentState[Any]):
    citemem: NotRequired[Annotated[Run, PrivateStateAttr]]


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
        messages, last = state["messages"], state.get("citemem", {})
        talk = self._host.on_thread(talk, messages, last)
        newest = messages[-1].id if messages else None
        logged = last.get("unchecked") or last.get("logged") if talk.remember else newest
        run = {**talk.pinned(), "id": uuid4().hex, "stage": "started"}
        run |= {"logged": logged, "unchecked": newest}
        self._snapshots.take(run["id"], messages)
        return {"citemem": run}

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        if run := state.get("citemem"):
            self._snapshots.take(run["id"], state["messages"])
        return None

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        request, talk, run = self._step(request)
        return _stamped(handler(request), talk, run)

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        request, talk, run = await asyncio.to_thread(self._step, request)
        return _stamped(await handler(request), talk, run)

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        tools = self._tools((runs.field(request.state, "citemem") or {}).get("tool_prefix"))
        own = next((tool for tool in tools if tool.name == request.tool_call["name"]), None)
        return handler(request.override(tool=own) if own else request)

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return await self.wrap_tool_call(request, handler)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        run, messages = state.get("citemem", {}), list(state["messages"])
        # A run that other middleware ended before any model call may hold unredacted input.
        if run.get("stage") != "answering":
            return None
        while messages and messages[-1].type == "human":
            messages.pop()
        talk = runs.conversation(self._host, runtime.context, get_config(), state)
        talk.sync(messages, last_withheld=run.get("logged"))
        return {"citemem": {**run, "stage": "ended", "unchecked": None}}

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _step(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Conversation, Run]:
        """Logs what is new, and adds memory to the request. The agent's messages stay as is."""
        talk = runs.conversation(self._host, request.runtime.context, get_config(), request.state)
        listed = {tool.name for tool in self._tools(self._host.memory.settings.tool_prefix)}
        others = [t for t in request.tools if not (isinstance(t, MemoryTool) and t.name in listed)]
        talk = talk.beside(runs.field(tool, "name") for tool in others)
        run = runs.field(request.state, "citemem") or {}
        said = self._snapshots.before_summary(run.get("id", ""), request.state["messages"])
        (talk := talk.named_after(said)).sync(said, last_withheld=run.get("logged"))

        system, *sent = with_memory(talk, request.messages, request.system_message, self._placement)
        run = {**run, **talk.pinned(), "stage": "answering"}
        tools = [*self._tools(run["tool_prefix"]), *others]
        return request.override(system_message=system, messages=sent, tools=tools), talk, run


def _stamped(reply: ModelResponse[Any], talk: Conversation, run: Run) -> ExtendedModelResponse[Any]:
    reply = replace(reply, result=[stamped(message, talk) for message in reply.result])
    run = {**run, "unchecked": reply.result[0].id if reply.result else None}
    return ExtendedModelResponse(reply, Command(update={"citemem": run}))
