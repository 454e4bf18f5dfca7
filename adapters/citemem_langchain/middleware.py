"""The whole integration for `create_agent`: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, NotRequired, TypeVar
from uuid import uuid4

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langchain_core.messages import BaseMessage, SystemMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime
from langgraph.types import Command

from citemem import Conversation, Host, InvalidInput, Memory, ScopeError
from citemem_langchain import runs
from citemem_langchain.before_summary import Snapshots
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.tools import MemoryTool, memory_tools

M = TypeVar("M", bound=BaseMessage)
Run = dict[str, Any]
"""`Conversation.pinned`, with the run's `id` and `stage`, and `logged`: the id of the last message
of the last run that was not to be remembered. No turn is logged that starts at or before it."""
Update = dict[str, Any] | None


class MemoryState(AgentState[Any]):
    citemem: NotRequired[Annotated[Run, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any, Any]):
    """Takes `user_id`, `project` and `remember` from the run's context or config."""

    state_schema = MemoryState

    def __init__(
        self,
        memory: Memory,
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
        self._tools = cache(lambda prefix: memory_tools(memory.with_settings(tool_prefix=prefix)))
        # Who began each thread of a larger graph, in case that run was cut short before any reply.
        self._starters = lru_cache(10_000)(lambda thread, first_message_id: set[str | None]())

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled."""
        self._host.flush()

    def close(self) -> None:
        """Stops distilling, without waiting for the model. The next start catches up."""
        self._host.close()

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        talk = runs.conversation(self._host, runtime.context, get_config())
        messages, last = state["messages"], state.get("citemem", {})
        # In a larger graph, private state does not outlive a run. The replies' stamps do.
        stamps = {each["session"]: each for each in map(_stamp, messages) if each}
        of_thread = filter(None, [last, stamps.pop(talk.session, None)])
        owners = {each["user"] or self._host.memory.user for each in of_thread}
        if messages and "|" in get_config()["configurable"].get("checkpoint_ns", ""):
            starters = self._starters(talk.session, messages[0].id)
            if not starters:
                starters.update(owners or [talk.memory.user])
            owners |= starters
        if owners - {talk.memory.user}:
            raise ScopeError("This thread is another user's. Give each user their own threads.")
        logged = messages[-1].id if messages and not talk.remember else last.get("logged")
        run = {**talk.pinned(), "id": uuid4().hex, "stage": "started", "logged": logged}
        run["parent"] = talk.parent or next(reversed(stamps), None)  # Others' replies mean a fork.
        self._snapshots.take(run["id"], messages)
        return {"citemem": run}

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        if run := state.get("citemem"):
            self._snapshots.take(run["id"], state["messages"])
        return None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, run = self._step(request)
        return _stamped(handler(request), run)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        request, run = await asyncio.to_thread(self._step, request)
        return _stamped(await handler(request), run)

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
        _log(runs.conversation(self._host, runtime.context, get_config(), state), run, messages)
        return {"citemem": {**run, "stage": "ended"}}

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _step(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Run]:
        """Logs what is new, and adds memory to the request. The agent's messages stay as is."""
        talk = runs.conversation(self._host, request.runtime.context, get_config(), request.state)
        listed = {tool.name for tool in self._tools(self._host.memory.settings.tool_prefix)}
        others = [t for t in request.tools if not (isinstance(t, MemoryTool) and t.name in listed)]
        talk = talk.beside(runs.field(tool, "name") for tool in others)
        run = runs.field(request.state, "citemem") or {}
        said = self._snapshots.before_summary(run.get("id", ""), request.state["messages"])
        _log(talk := talk.named_after(said), run, said)

        messages, system = list(request.messages), request.system_message
        plan = talk.plan(messages, placement=self._placement)
        for position, edit in plan.edits.items():
            messages[position] = _with(messages[position], edit.apply)
        if plan.system and system is None and messages and messages[0].type == "system":
            messages[0] = _with(messages[0], plan.system_prompt)  # Many providers take only one.
        elif plan.system:
            system = _with(system or SystemMessage(""), plan.system_prompt)
        run = {**run, **talk.pinned(), "stage": "answering"}
        tools = [*self._tools(run["tool_prefix"]), *others]
        return request.override(system_message=system, messages=messages, tools=tools), run


def _log(talk: Conversation, run: Run, messages: Sequence[BaseMessage]) -> None:
    numbered, last_id = enumerate(messages, 1), run.get("logged") or ""
    ends = (n for n, m in numbered if m.id == last_id or _stamp(m).get("remember") is False)
    talk.sync(messages, withheld=max(ends, default=0))


def _stamped(response: ModelResponse[Any], run: Run) -> ExtendedModelResponse[Any]:
    stamp = {"citemem": {key: run[key] for key in ("user", "session", "remember")}}
    replies = [
        m.model_copy(update={"response_metadata": m.response_metadata | stamp})
        for m in response.result
    ]
    update: Command[Any] = Command(update={"citemem": run})
    return ExtendedModelResponse(replace(response, result=replies), update)


def _stamp(message: BaseMessage) -> Any:
    return message.response_metadata.get("citemem", {})


def _with(message: M, edit: Callable[[Any], Any]) -> M:
    return message.model_copy(update={"content": edit(message.content)})
