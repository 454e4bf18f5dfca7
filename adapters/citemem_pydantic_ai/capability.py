"""The whole integration: tools, prompt, recall and capture."""

import asyncio
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic_ai import RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.direct import model_request_sync
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import InstructionPart, ModelMessage, ModelRequest
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import SchemaValidator, core_schema

from citemem import Conversation, Host, Memory, ScopeError
from citemem.kit import raise_if_cut_off
from citemem_pydantic_ai.messages import Place, edited, read, stamp

_ANY_ARGUMENTS = SchemaValidator(core_schema.dict_schema())  # The core answers bad ones in words.
_caller: ContextVar[Conversation | None] = ContextVar("citemem_caller", default=None)
"""Inside a tool or an output function, the conversation that called it."""


class MemoryCapability(AbstractCapability[Any]):
    """Takes a run's `user_id` and `conversation_id`, and the rest of its scope from `metadata`."""

    def __init__(self, memory: Memory, *, distill_with: Callable[[str], str] | str | None = None):
        """`distill_with` is a model's name, or a function from prompt to reply."""
        model = partial(_complete, distill_with) if isinstance(distill_with, str) else distill_with
        self._host = Host(memory, distill_with=model)
        self.flush, self.close = self._host.flush, self._host.close

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        given: dict[str, Any] = {**(ctx.metadata or {}), "user": ctx.user_id}
        scope = {key: given[key] for key in given.keys() & {"user", "project", "remember"}}
        if caller := _caller.get():
            own = {"session": f"subagent-{ctx.run_id}", "parent": caller.session, "delegated": True}
            talk = self._host.resume(self._host.join(caller).pinned() | own, **scope)
        else:
            earlier = [m.conversation_id for m in ctx.messages if m.conversation_id]
            forked_from = next((id for id in earlier[::-1] if id != ctx.conversation_id), None)
            scope |= {"parent": forked_from, "timezone": given.get("timezone")}
            talk = self._host.conversation(ctx.conversation_id, **scope)
        if any(each["user"] != talk.memory.user for each in map(stamp, ctx.messages) if each):
            raise ScopeError("This history is another user's. Give each user their own.")
        return _RunMemory(_Run(talk, has_prompt=ctx.prompt is not None))


@dataclass
class _Run:
    talk: Conversation
    has_prompt: bool
    read_unlogged: bool = False  # Another capability sent the model more than the history.

    def read(self, ctx: RunContext[Any], messages: Sequence[ModelMessage]) -> dict[Place, Any]:
        outputs = {"final_result", *ctx.output_tools}  # An earlier run's type may have differed.
        return read(messages, outputs, prompted=self.has_prompt and ctx.run_step == 1)

    def log(self, ctx: RunContext[Any], messages: Sequence[ModelMessage]) -> list[Any]:
        history = self.read(ctx, messages)
        kept = [stamp(messages[at]).get("remember", True) for at, _ in history]
        withheld = max((n for n, is_kept in enumerate(kept, 1) if not is_kept), default=0)
        self.talk.sync(history.values(), withheld=withheld)
        return list(history.values())

    def step(self, ctx: RunContext[Any], request: ModelRequestContext) -> ModelRequestContext:
        logged, sent = self.log(ctx, ctx.messages), self.read(ctx, request.messages)
        self.read_unlogged |= list(sent.values()) != logged
        plan, given = self.talk.plan(sent.values()), request.model_request_parameters
        # Marked dynamic, it follows the agent's own static instructions, which all users share.
        parts = [*(given.instruction_parts or ()), InstructionPart(plan.system, dynamic=True)]
        request = replace(request, model_request_parameters=replace(given, instruction_parts=parts))
        return replace(request, messages=edited(request.messages, list(sent), plan))


@dataclass
class _RunMemory(AbstractCapability[Any]):
    run: _Run

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _WithMemoryTools(toolset, self.run)

    async def prepare_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        return await asyncio.to_thread(self.run.step, ctx, request_context)

    async def after_model_request(self, ctx: Any, *, request_context: Any, response: Any) -> Any:
        talk, prompted = self.run.talk, self.run.has_prompt and ctx.run_step == 1
        own = {"user": talk.memory.user, "remember": talk.remember, "prompted": prompted}
        response.metadata = {**(response.metadata or {}), "citemem": own}
        return response

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        result = await handler()
        await asyncio.to_thread(self.run.log, ctx, result.all_messages())
        return result

    async def wrap_tool_execute(self, ctx: Any, *, args: Any, handler: Any, **_: Any) -> Any:
        token = _caller.set(self.run.talk)
        try:
            return await handler(args)
        finally:
            _caller.reset(token)

    async def wrap_output_process(self, ctx: Any, *, output: Any, handler: Any, **_: Any) -> Any:
        return await self.wrap_tool_execute(ctx, args=output, handler=handler)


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


def _complete(model: str, prompt: str) -> str:
    response = model_request_sync(model, [ModelRequest.user_text_prompt(prompt)])
    raise_if_cut_off(response, response.usage.output_tokens)
    return response.text or ""
