"""The agent run that is calling memory.

An agent hands memory a turn's tool calls and results only when the turn ends. By then a tool may
have saved what a web page dictated, so the steps are read from the run's context as they happen.
"""

from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Self

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index_instrumentation import get_dispatcher
from workflows import Context
from workflows.errors import WorkflowRuntimeError

from citemem import AsyncConversation, Conversation
from citemem_llamaindex.messages import translated
from citemem_llamaindex.placement import merge_system_messages

_running: ContextVar[tuple[tuple[Any, Any], ...]] = ContextVar("citemem_agents", default=())
"""Each agent that this code runs inside, outermost first, and the memory that it was given."""
strict_tools = ContextVar("citemem_strict_tools", default=False)


class _Spans(NullSpanHandler):
    """Only the instrumentation tells which agents are running, and what an LLM is finally given."""

    def span_enter(self, id_: str, bound_args: Any, instance: Any = None, **_: Any) -> None:  # type: ignore[override]
        given = bound_args.arguments
        if isinstance(instance, AgentWorkflow | BaseWorkflowAgent) and "init_state" in given:
            memory = given["start_event"] and given["start_event"].get("memory")
            _running.set((*_running.get(), (instance, memory)))  # A run has a task of its own.
        elif "tools" in given:
            strict_tools.set(bool(getattr(instance, "strict", False)))
        elif isinstance(given.get("messages"), list):
            merge_system_messages(given["messages"])


get_dispatcher().add_span_handler(_Spans())


@dataclass(frozen=True)
class Run:
    store: Any
    """The context's. It counts the steps that are logged, so the count is restored with them."""
    memory: Any
    agent: Any
    steps: list[Any]

    @classmethod
    async def current(cls, only_of: object = None) -> Self | None:
        """None outside an agent, as in a chat engine, or if the run's memory is not `only_of`."""
        try:
            store, (agent, _) = Context.get_step_context().store, _running.get()[-1]
        except (WorkflowRuntimeError, IndexError):
            return None
        if isinstance(agent, AgentWorkflow):
            agent = agent.agents.get(await store.get("current_agent_name", default=""))
        # At a handoff, the next agent is named before the last one has handed over its steps.
        keys = {"reasoning_key": "current_reasoning", "scratchpad_key": "scratchpad"}
        lists = [await store.get(getattr(agent, *key), default=[]) for key in keys.items()]
        run = cls(store, await store.get("memory", default=None), agent, lists[0] or lists[1])
        return run if only_of is None or run.memory is only_of else None

    @property
    def scratchpad(self) -> list[ChatMessage]:
        """The steps, if they are messages."""
        return self.steps if self.steps and isinstance(self.steps[0], ChatMessage) else []

    @property
    def other_tools(self) -> list[str]:
        tools = getattr(self.agent, "tools", None) or ()
        return [tool.metadata.name for tool in tools if not hasattr(tool, "memory_tool")]

    def has_ended_with(self, messages: list[ChatMessage]) -> bool:
        """Whether these are the turn's steps, as the agent hands them over at its end."""
        if self.scratchpad or not self.steps:
            return self.steps == messages
        return [m.content for m in messages] == ["\n".join(s.get_content() for s in self.steps)]

    async def unlogged(self, *, ended: bool = False) -> list[object]:
        """The turn's steps that were not yet logged. They count as logged from now on."""
        messages, logged = translated(self.steps), await self.store.get("citemem_logged", default=0)
        if (count := 0 if ended else len(messages)) != logged:
            await self.store.set("citemem_logged", count)
        return messages[logged:]


def as_called(talk: Conversation, run: Run | None) -> AsyncConversation:
    """Inside any agent's run but its own, it is that agent who writes in the user's place."""
    if callers := _running.get()[: -1 if run else None]:
        parent = getattr(callers[-1][1], "session_id", None)
        talk = replace(talk, delegated=True, parent=parent)
    return AsyncConversation(replace(talk, handoffs=("handoff",)))
