"""The whole integration for `create_agent`: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, Literal, NotRequired, TypeVar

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

from citemem import Host, InvalidInput, Memory, ScopeError
from citemem_langchain import runs
from citemem_langchain.before_summary import Snapshots
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.runs import Run
from citemem_langchain.tools import memory_tools

M = TypeVar("M", bound=BaseMessage)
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
        self.tools = memory_tools(memory)

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled."""
        self._host.flush()

    def close(self) -> None:
        """Stops distilling, without waiting for the model. The next start catches up."""
        self._host.close()

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        run, messages = runs.started(runtime.context, get_config()), state["messages"]
        talk = runs.conversation(self._host, run)
        if last := state.get("citemem"):
            if (last["user"] or self._host.memory.user) != talk.memory.user:
                raise ScopeError("This thread is another user's. Give each user their own threads.")
            run["logged"] = last["logged"]
        if messages and not talk.remember:
            run["logged"] = messages[-1].id
        self._snapshots.take(run["id"], messages)
        return {"citemem": run}

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        if run := state.get("citemem"):
            self._snapshots.take(run["id"], state["messages"])
        return None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, update = self._step(request)
        return ExtendedModelResponse(handler(request), update)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        request, update = await asyncio.to_thread(self._step, request)
        return ExtendedModelResponse(await handler(request), update)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        pinned = state.get("citemem")
        # A run that other middleware ended before any model call may hold unredacted input.
        if not pinned or pinned["stage"] != "answering":
            return None
        run, messages = runs.resumed(pinned, runtime.context, get_config()), list(state["messages"])
        while messages and messages[-1].type == "human":
            messages.pop()
        return {"citemem": {**self._log(run, messages), "stage": "ended"}}

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _step(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Command[Any]]:
        """Logs what is new, and adds memory to the request. The agent's messages stay as is."""
        pinned, state = runs.field(request.state, "citemem"), request.state["messages"]
        run = runs.resumed(pinned, request.runtime.context, get_config())
        run = self._log(run, self._snapshots.before_summary(run["id"], state))

        messages, system = list(request.messages), request.system_message
        plan = runs.conversation(self._host, run).plan(messages, placement=self._placement)
        for position, edit in plan.edits.items():
            messages[position] = _with(messages[position], edit.apply)
        if plan.system and system is None and messages and messages[0].type == "system":
            messages[0] = _with(messages[0], plan.system_prompt)  # Many providers take only one.
        elif plan.system:
            system = _with(system or SystemMessage(""), plan.system_prompt)
        update: Command[Any] = Command(update={"citemem": {**run, "stage": "answering"}})
        return request.override(system_message=system, messages=messages), update

    def _log(self, run: Run, messages: Sequence[BaseMessage]) -> Run:
        """Returns the run, with the session's name if these messages gave it one."""
        talk = runs.conversation(self._host, run).named_after(messages)
        ends = (n + 1 for n, message in enumerate(messages) if message.id == run["logged"])
        talk.sync(messages, withheld=next(ends, 0) if run["logged"] else 0)
        return {**run, "session": talk.session}


def _with(message: M, edit: Callable[[Any], Any]) -> M:
    return message.model_copy(update={"content": edit(message.content)})
