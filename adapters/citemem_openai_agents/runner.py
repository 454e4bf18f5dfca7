"""The SDK's `Runner`, with memory."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from agents import Agent, RunConfig, Runner, RunResult, RunResultStreaming, Tool
from agents.tool_context import ToolContext
from openai import OpenAI

from citemem import Host, InvalidInput, Memory
from citemem.kit import raise_if_cut_off
from citemem_openai_agents.run import MemoryTool, Run

_KEPT_BY_SERVER = ("previous_response_id", "auto_previous_response_id", "conversation_id")
_current: ContextVar[Run | None] = ContextVar("citemem_run", default=None)


class MemoryRunner:
    """Its runs take `Runner`'s options, and `user_id`, `project`, `remember` and `timezone`."""

    def __init__(self, memory: Memory, *, distill_with: Callable[[str], str] | str | None = None):
        """`distill_with` is an OpenAI model's name, or a function from prompt to reply."""
        model = partial(_complete, distill_with) if isinstance(distill_with, str) else distill_with
        self._host = Host(memory, distill_with=model)
        self.flush, self.close = self._host.flush, self._host.close
        self.tools: list[Tool] = [
            MemoryTool(t.name, t.description, t.parameters, self._call, strict_json_schema=False)
            for t in self._host.tools()
        ]

    async def run(self, agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        with self._started(**options) as with_memory:
            return await Runner.run(agent, input, **with_memory)

    def run_sync(self, agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        with self._started(**options) as with_memory:
            return Runner.run_sync(agent, input, **with_memory)

    def run_streamed(self, agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
        with self._started(**options) as with_memory:
            return Runner.run_streamed(agent, input, **with_memory)

    @contextmanager
    def _started(
        self, user_id: object = None, timezone: str | None = None, **options: Any
    ) -> Iterator[dict[str, Any]]:
        """The options for `Runner`. Tasks that start in the block can find the run."""
        if given := next(filter(options.get, _KEPT_BY_SERVER), None):
            raise InvalidInput(f"With {given}, memory cannot see the history. Pass session=.")
        config = options.get("run_config") or {}
        config = RunConfig(**config) if isinstance(config, dict) else config
        scope = {key: options.pop(key) for key in ("project", "remember") if key in options}
        if caller := _current.get():
            name, parent = f"subagent-{uuid4().hex[:12]}", caller.talk.session
            own = {"session": name, "parent": parent, "delegated": True}
            pinned = self._host.join(caller.talk).pinned() | own
            talk = self._host.resume(pinned, user=user_id, **scope)
        else:
            group = None if options.get("session") is not None else config.group_id
            talk = self._host.conversation(group, user=user_id, timezone=timezone, **scope)
        run = Run(
            talk, options.get("session"), options.get("hooks"), config.call_model_input_filter
        )
        config = replace(config, call_model_input_filter=run.filter)
        token = _current.set(run)
        try:
            yield options | {"hooks": run, "run_config": config}
        finally:
            _current.reset(token)

    async def _call(self, context: ToolContext[Any], arguments: str) -> str:
        if (run := _current.get()) is None:
            return "Error: memory is off, since this run was not started by a MemoryRunner."
        try:
            parsed = json.loads(arguments or "{}")
        except ValueError as error:
            return f"Error: the arguments are not valid JSON ({error})."
        talk, name = self._host.join(run.talk), context.tool_name
        if context.tool_call_id in run.open_calls:
            return (await asyncio.to_thread(talk.call, name, parsed, run.seen())).text
        talk = replace(talk, session=None)  # A subagent called, and what it has read is unknown.
        return (await asyncio.to_thread(talk.call, name, parsed, outside=True)).text


def _complete(model: str, prompt: str) -> str:
    with OpenAI() as client:  # The SDK's own client belongs to the agent's event loop.
        response = client.responses.create(model=model, input=prompt, store=False)
    raise_if_cut_off(response, response.usage.output_tokens if response.usage else None)
    return response.output_text
