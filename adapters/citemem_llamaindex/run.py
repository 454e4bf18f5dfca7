"""The agent run that is calling memory.

An agent hands memory a turn's tool calls and results only when the turn ends. By then a tool may
have saved what a web page dictated, so the steps are read from the run's context as they happen.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory import BaseMemory
from workflows import Context
from workflows.errors import WorkflowRuntimeError

from citemem import AsyncConversation, Conversation, Incoming
from citemem_llamaindex.messages import result, translated
from citemem_llamaindex.spans import running

_LOGGED = "citemem_logged_"
"""The context keeps count of what was logged, so that the count is saved and restored with it."""


@dataclass(frozen=True)
class Run:
    context: Context
    memory: BaseMemory
    agent: BaseWorkflowAgent | None

    @classmethod
    async def current(cls) -> Run | None:
        """None outside an agent, as in a chat engine."""
        try:
            context = Context.get_step_context()
        except WorkflowRuntimeError:
            return None
        memory = await context.store.get("memory", default=None)
        if not isinstance(memory, BaseMemory):
            return None
        agent = running.get()[-1][0] if running.get() else None
        if isinstance(agent, AgentWorkflow):
            agent = agent.agents.get(await context.store.get("current_agent_name", default=""))
        return cls(context, memory, agent)

    async def unlogged(self) -> list[Incoming]:
        """The turn's steps that were not yet logged."""
        new: list[Incoming] = []
        for key, steps in (await self.steps()).items():
            messages = translated(steps)
            new += messages[await self._swap_logged(key, len(messages)) :]
        return new

    async def unlogged_among(self, messages: Sequence[ChatMessage]) -> list[Incoming] | None:
        """If these are the turn's steps, handed over at its end: those not yet logged."""
        for key, steps in (await self.steps()).items():
            if isinstance(steps[0], ChatMessage):
                handed_over = steps == messages
            else:
                trace = "\n".join(step.get_content() for step in steps)
                handed_over = [message.content for message in messages] == [trace]
            if handed_over:
                return translated(steps)[await self._swap_logged(key, 0) :]
        return None

    async def seen(self) -> list[Incoming]:
        """All that the model has read."""
        messages = translated(await self.memory.aget_all())
        for done in await self.context.store.get("current_tool_calls", default=[]):
            messages += result(done.tool_name, done.tool_output.content)
        return messages

    async def steps(self) -> dict[str, list[Any]]:
        store = self.context.store
        if await store.get("user_msg_str", default=None) is None:  # Not an agent's workflow.
            return {}
        keys = (
            getattr(self.agent, "reasoning_key", "current_reasoning"),
            getattr(self.agent, "scratchpad_key", "scratchpad"),
        )
        return {key: steps for key in keys if (steps := await store.get(key, default=None))}

    async def _swap_logged(self, key: str, count: int) -> int:
        """Sets how many of a list's steps are logged, and returns how many were."""
        before: int = await self.context.store.get(_LOGGED + key, default=0)
        if count != before:
            await self.context.store.set(_LOGGED + key, count)
        return before


def as_called(talk: Conversation, *, in_own_run: bool) -> AsyncConversation:
    """Inside another agent's run, that agent writes in the user's place."""
    if callers := running.get()[: -1 if in_own_run else None]:
        parent = getattr(callers[-1][1], "session_id", None)
        talk = replace(talk, delegated=True, parent=None if parent == talk.session else parent)
    return AsyncConversation(talk)
