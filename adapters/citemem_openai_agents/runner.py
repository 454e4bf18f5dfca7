"""The SDK's `Runner`, with memory."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

from agents import Agent, RunConfig, Runner, RunResult, RunResultStreaming, RunState, Tool
from agents.tool_context import ToolContext
from openai import OpenAI

from citemem import AsyncMemory, Host, Memory, RunHistory, ServerHistory
from citemem_openai_agents.run import MemoryTool, Run, guardrail_gate, readable

_current: ContextVar[Run | None] = ContextVar("citemem_run", default=None)


class MemoryRunner:
    """Its runs take `Runner`'s options, and `user_id`, `project`, `remember` and `timezone`."""

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        distill_with: Callable[[str], str] | str | None = None,
    ):
        """`distill_with` is an OpenAI model's name, or a function from prompt to reply."""
        model = partial(_complete, distill_with) if isinstance(distill_with, str) else distill_with
        self._host = Host(memory, distill_with=model)
        self.flush, self.close = self._host.flush, self._host.close
        self.tools: list[Tool] = [
            MemoryTool(t.name, t.description, t.parameters, self._call, strict_json_schema=False)
            for t in self._host.tools()
        ]

    async def run(self, agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        result = None
        with self._started(input, **options) as (run, with_memory):
            try:
                return (result := await Runner.run(agent, input, **with_memory))
            finally:
                await asyncio.to_thread(run.log, with_reply=result is not None)

    def run_sync(self, agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        result = None
        with self._started(input, **options) as (run, with_memory):
            try:
                return (result := Runner.run_sync(agent, input, **with_memory))
            finally:
                run.log(with_reply=result is not None)

    def run_streamed(self, agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
        with self._started(input, **options) as (run, with_memory):
            result = Runner.run_streamed(agent, input, **with_memory)
        stream_events = result.stream_events

        async def then_log() -> AsyncIterator[Any]:
            try:
                async with aclosing(stream_events()) as events:  # type: ignore[type-var]
                    async for event in events:
                        yield event
            finally:
                has_ended = result.final_output is not None or bool(result.interruptions)
                await asyncio.to_thread(run.log, with_reply=has_ended)

        result.stream_events = then_log  # type: ignore[method-assign]
        return result

    @contextmanager
    def _started(self, input: Any, **options: Any) -> Iterator[tuple[Run, dict[str, Any]]]:
        """The options for `Runner`. Tasks that start in the block can find the run."""
        config = options.get("run_config") or {}
        config = options["run_config"] = RunConfig(**config) if isinstance(config, dict) else config
        scope = {key: options.pop(key) for key in options.keys() & {"project", "remember"}}
        scope["user"], timezone = options.pop("user_id", None), options.pop("timezone", None)
        if caller := _current.get():
            talk = self._host.subagent(caller.history.talk, **scope)
        elif guardrail_gate.get():  # It is started inside a run of the SDK's own `Runner`.
            talk = self._host.subagent(self._host.conversation(timezone=timezone, **scope))
        else:
            group = None if options.get("session") is not None else config.group_id
            talk = self._host.conversation(group, timezone=timezone, **scope)
        if options.get("session") is not None:  # Its items cannot say which turns were withheld.
            asked = [i for i in input if i.get("role") == "user"] if isinstance(input, list) else ()
            talk = replace(talk, own_turns=len(asked) or 1)
        history = RunHistory(talk, readable, resumed=isinstance(input, RunState))
        ids = options.get("conversation_id"), options.get("previous_response_id")
        if any(ids) or options.get("auto_previous_response_id"):
            history = ServerHistory(talk, readable, *ids)
        token = _current.set(run := Run(history, input, options, caller))
        config = replace(config, call_model_input_filter=run.filter)
        try:
            yield run, options | {"hooks": run, "run_config": config}
        finally:
            _current.reset(token)

    async def _call(self, context: ToolContext[Any], arguments: str) -> str:
        if (run := _current.get()) is None:
            return "Error: memory is off, since this run was not started by a MemoryRunner."
        await run.wait_for_guardrails()
        talk = self._host.join(run.history.talk)
        talk = replace(talk, remember=talk.remember and run.has_passed())
        seen, outside = run.history.seen(), run.history.has_unseen_past
        if context.tool_call_id not in run.open_calls:  # What a subagent has read is unknown.
            talk, seen, outside = replace(talk, session=None), [], True
        call = partial(talk.call, context.tool_name, arguments or "{}", seen, outside=outside)
        return (await asyncio.to_thread(call)).text


def _complete(model: str, prompt: str) -> Any:
    with OpenAI() as client:  # The SDK's own client belongs to the agent's event loop.
        return client.responses.create(model=model, input=prompt, store=False)
