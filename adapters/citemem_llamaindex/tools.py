"""citemem's tools, for agents."""

from copy import deepcopy
from typing import Any

from llama_index.core.async_utils import asyncio_run
from llama_index.core.tools import AsyncBaseTool, ToolMetadata, ToolOutput
from pydantic import BaseModel

from citemem import Conversation, Host, Memory, ScopeError, Tool
from citemem_llamaindex.memory import CitedMemory
from citemem_llamaindex.run import Run, as_called


def memory_tools(memory: Memory) -> list[Any]:
    """The tools. A run's `CitedMemory` says whose memory they use; without one, `memory` must."""
    # `Any`, because lists are invariant and agents and LLMs each declare another type of tool.
    host = Host(memory)
    return [MemoryTool(host, tool) for tool in host.tools()]


class MemoryTool(AsyncBaseTool):
    def __init__(self, host: Host, tool: Tool) -> None:
        self._host, self._tool = host, tool
        # LLM classes read a schema only from a model class, and some edit what they are given.
        schema = {"model_json_schema": classmethod(lambda *_, **__: deepcopy(tool.parameters))}
        self._metadata = ToolMetadata(
            tool.description, tool.name, type(tool.name, (BaseModel,), schema)
        )

    @property
    def metadata(self) -> ToolMetadata:
        return self._metadata

    def call(self, /, *given: Any, **named: Any) -> ToolOutput:
        output: ToolOutput = asyncio_run(self.acall(*given, **named))
        return output

    async def acall(self, /, *given: Any, **named: Any) -> ToolOutput:
        # For a tool with one parameter, LlamaIndex's `call_tool` passes its value by position.
        arguments = dict(zip(self._tool.parameters["properties"], given, strict=False)) | named
        run = await Run.current()
        talk = as_called(self._conversation(run), in_own_run=run is not None)
        seen = await run.seen() if run and self._tool.writes else []
        reply = await talk.call(self._tool.name, arguments, seen)
        return ToolOutput(
            self._tool.name,
            reply.text,
            raw_input=arguments,
            raw_output=reply.text,
            is_error=reply.failed,
        )

    def _conversation(self, run: Run | None) -> Conversation:
        """The run's conversation, in the store that these tools use."""
        if run is None or not isinstance(run.memory, CitedMemory):
            return self._host.conversation()
        theirs: Conversation = run.memory.talk.conversation
        if theirs.memory.user is None and self._host.memory.user is not None:
            raise ScopeError(
                "These tools are one user's, but the run's CitedMemory has no user_id."
            )
        return self._host.conversation(
            theirs.session,
            user=theirs.memory.user,
            project=theirs.memory.project,
            remember=theirs.remember,
            timezone=theirs.memory.settings.timezone,
        )
