"""The whole integration for `create_agent`: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, NotRequired

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langchain_core.messages import SystemMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime
from langgraph.types import Command

from citemem import Host, Memory, ScopeError
from citemem.model import validation
from citemem_langchain import runs
from citemem_langchain.before_summary import Sightings
from citemem_langchain.capture import Capture
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.messages import after, count_logged, extended, last_asked, role
from citemem_langchain.runs import Run
from citemem_langchain.tools import memory_tools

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
        """`placement="message"` puts the profile with the user's message, and leaves the system
        prompt unchanged by what is saved.
        """
        self._placement = validation.choice("placement", placement, ("system", "message"))
        self._host = Host(memory, distill_with=distiller(distill_with))
        self._capture, self._sightings = Capture(self._host), Sightings()
        self.tools = memory_tools(memory)

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled."""
        self._host.flush()

    def close(self) -> None:
        """Stops distilling, without waiting for the model. The next start catches up."""
        self._host.close()

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        config, messages = get_config(), state["messages"]
        run = runs.started(runtime.context, config)
        user = runs.conversation(self._host, run).memory.user
        if last := state.get("citemem"):
            if (last["user"] or self._host.memory.user) != user:
                raise ScopeError("This thread is another user's. Give each user their own threads.")
            run["logged"] = last["logged"]
            if not last["remember"] and (start := after(messages, last["logged"])):
                # If that run was cut short, its last replies lie beyond its cursor.
                while start < len(messages) and role(messages[start]) != "user":
                    run["logged"], start = messages[start].id, start + 1
        if not run["remember"] and messages:
            run = self._capture.withhold(run, messages)
        self._sightings.note(run["id"], messages, config)
        return {"citemem": run}

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        if run := state.get("citemem"):
            self._sightings.note(run["id"], state["messages"], get_config())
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
        run, messages = runs.resumed(pinned, runtime.context, get_config()), state["messages"]
        start = after(messages, run["logged"]) or 0
        end = next((n for n in range(start, len(messages)) if role(messages[n]) == "user"), None)
        return {"citemem": {**self._capture.log(run, messages[:end]), "stage": "ended"}}

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _step(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Command[Any]]:
        """Logs what is new, and adds memory to the request. The agent's messages stay as is."""
        config, said = get_config(), request.state["messages"]
        state: dict[str, Any] = dict(request.state)
        run = runs.resumed(state.get("citemem"), request.runtime.context, config)
        run = self._capture.log(run, self._sightings.whole(run["id"], said, config))

        asked, messages = last_asked(said), list(request.messages)
        query = "" if asked is None else str(said[asked].text)
        prompt = runs.conversation(self._host, run).prompt(query, count_logged(messages))
        system, beside = prompt.system, prompt.recall
        if (place := last_asked(messages)) is not None:
            if self._placement == "message":
                system = prompt.guidance
                beside = "\n\n".join(filter(None, [prompt.profile, prompt.recall]))
            if beside:
                messages[place] = extended(messages[place], beside)

        own = request.system_message
        if system and own is None and messages and role(messages[0]) == "system":
            # Many providers take only one system message.
            messages[0] = extended(messages[0], system)
        elif system:
            own = extended(own or SystemMessage(""), system)
        changed = request.override(system_message=own, messages=messages)
        return changed, Command(update={"citemem": run})
