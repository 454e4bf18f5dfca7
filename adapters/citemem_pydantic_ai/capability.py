"""The whole integration: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pydantic_ai import RunContext, ToolDefinition
from pydantic_ai._run_context import CALLER_BLOCK_RUN_VAR, get_current_run_context
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.direct import model_request_sync
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import InstructionPart, ModelMessage, ModelRequest
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import SchemaValidator, core_schema

from citemem import AsyncMemory, Conversation, Host, Memory, ScopeError
from citemem.kit import session_and_parent
from citemem_pydantic_ai.messages import Place, edited, read, stamp

_ANY_ARGUMENTS = SchemaValidator(core_schema.dict_schema())  # The core answers bad ones in words.
_running: ContextVar[Conversation | None] = ContextVar("citemem_running", default=None)


class MemoryCapability(AbstractCapability[Any]):
    """Takes a run's `user_id` and `conversation_id`, and the rest of its scope from `metadata`."""

    def __init__(self, memory: Memory | AsyncMemory, *, distill_with: Any = None) -> None:
        """`distill_with` is a model's name, or a function from prompt to reply."""
        model = partial(_complete, distill_with) if isinstance(distill_with, str) else distill_with
        self._host = Host(memory, distill_with=model)
        self.flush, self.close = self._host.flush, self._host.close

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        scope, stamps = _scope(ctx), [(each.conversation_id, stamp(each)) for each in ctx.messages]
        # In the caller's own `iter` or `run_stream` block, a run is not part of the open one.
        if (outer := get_current_run_context()) and not CALLER_BLOCK_RUN_VAR.get():
            own = partial(self._host.conversation, outer.conversation_id, **_scope(outer) | scope)
            talk = self._host.subagent(_running.get() or own(), **scope)
        else:
            scope["timezone"] = (ctx.metadata or {}).get("timezone")
            session, forked_from = session_and_parent(ctx.conversation_id, stamps)
            talk = self._host.conversation(session, parent=forked_from, **scope)
        if any(each["user"] != talk.memory.user for _, each in stamps if each):
            raise ScopeError("This history is another user's. Give each user their own.")
        return _Run(talk, has_prompt=ctx.prompt is not None)


def _scope(ctx: RunContext[Any]) -> dict[str, Any]:
    given = ctx.metadata or {}
    return {"user": ctx.user_id} | {k: given[k] for k in ("project", "remember") if k in given}


@dataclass
class _Run(AbstractCapability[Any]):
    talk: Conversation
    has_prompt: bool
    read_unlogged: bool = False  # Another capability sent the model more than the history.
    logged: tuple[list[ModelMessage], dict[Place, Any]] = field(default_factory=lambda: ([], {}))
    """The last step's messages, and how they were read."""

    def read(
        self, ctx: RunContext[Any], messages: Sequence[ModelMessage], start: int = 0
    ) -> dict[Place, Any]:
        outputs = {"final_result", *ctx.output_tools}  # An earlier run's type may have differed.
        return read(messages, outputs, self.has_prompt and ctx.run_step == 1, start)

    def finish(self, ctx: RunContext[Any], messages: Sequence[ModelMessage]) -> None:
        """A long history is slow to read, so this reads on from the last step's request."""
        before, history = self.logged
        start = len(before) - 1 if before and messages[: len(before)] == before else 0
        known = [message for (at, _), message in history.items() if at < start]
        said = [*known, *self.read(ctx, messages, start).values()]
        self.talk.named_after(said).sync(said)

    def step(self, ctx: RunContext[Any], request: ModelRequestContext) -> ModelRequestContext:
        sent = logged = self.read(ctx, ctx.messages)
        self.logged = list(ctx.messages), logged
        self.talk = self.talk.named_after(logged.values())
        self.talk.sync(history := self.talk.read(logged.values()))
        if request.messages != ctx.messages:
            history = (sent := self.read(ctx, request.messages)).values()
            self.read_unlogged |= list(history) != list(logged.values())
        plan, given = self.talk.plan(history), request.model_request_parameters
        # Marked dynamic, it follows the agent's own static instructions, which all users share.
        parts = [*(given.instruction_parts or ()), InstructionPart(plan.system, dynamic=True)]
        request = replace(request, model_request_parameters=replace(given, instruction_parts=parts))
        return replace(request, messages=edited(request.messages, list(sent), plan))

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _WithMemoryTools(toolset, self)

    async def prepare_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        return await asyncio.to_thread(self.step, ctx, request_context)

    async def after_model_request(self, ctx: Any, *, request_context: Any, response: Any) -> Any:
        own = {**self.talk.pinned(), "prompted": self.has_prompt and ctx.run_step == 1}
        response.metadata = {**(response.metadata or {}), "citemem": own}
        return response

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        token = _running.set(self.talk)
        try:
            result = await handler()
        finally:
            _running.reset(token)
        await asyncio.to_thread(self.finish, ctx, result.all_messages())
        return result


@dataclass
class _WithMemoryTools(WrapperToolset[Any]):
    run: _Run

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = dict(await super().get_tools(ctx))
        self.run.talk = self.run.talk.beside(tools)
        for own in self.run.talk.tools():
            about = ToolDefinition(name=own.name, description=own.description, strict=False)
            about.parameters_json_schema = own.parameters
            tools[own.name] = ToolsetTool(
                toolset=self, tool_def=about, max_retries=3, args_validator=_ANY_ARGUMENTS
            )
        return tools

    async def call_tool(self, name: str, tool_args: Any, ctx: RunContext[Any], tool: Any) -> Any:
        if all(own.name != name for own in self.run.talk.tools()):
            return await super().call_tool(name, tool_args, ctx, tool)
        seen, outside = self.run.read(ctx, ctx.messages).values(), self.run.read_unlogged
        reply = await asyncio.to_thread(self.run.talk.call, name, tool_args, seen, outside=outside)
        if reply.failed:
            raise ToolFailed(reply.text)
        return reply.text


def _complete(model: str, prompt: str) -> Any:
    return model_request_sync(model, [ModelRequest.user_text_prompt(prompt)])
