"""citemem's tools, for agents."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from llama_index.core.async_utils import asyncio_run
from llama_index.core.tools import AsyncBaseTool, ToolMetadata, ToolOutput
from pydantic import BaseModel

from citemem import AsyncMemory, Host, Memory, Tool
from citemem_llamaindex.messages import translated
from citemem_llamaindex.run import Run, as_called, strict_tools


def memory_tools(memory: Memory | AsyncMemory) -> list[Any]:
    """The tools. A run's `CitedMemory` says whose memory they use; without one, `memory` must."""
    # `Any`, because lists are invariant and agents and LLMs each declare another type of tool.
    host = Host(memory)
    return [MemoryTool(host, tool) for tool in host.tools()]


def model_class(name: str, schema: Callable[[], Any]) -> type[BaseModel]:
    """LLM classes take a schema only from a model class, and some edit what they are given."""
    given = staticmethod(lambda *arguments, **options: deepcopy(schema()))
    methods = {"model_json_schema": given, "__get_pydantic_json_schema__": given}
    return type(name, (BaseModel,), methods, extra="allow")


class MemoryTool(AsyncBaseTool):
    def __init__(self, host: Host, tool: Tool) -> None:
        self._host, self.memory_tool = host, tool
        shape = model_class(
            tool.name, lambda: tool.strict_parameters if strict_tools.get() else tool.parameters
        )
        self._metadata = ToolMetadata(tool.description, tool.name, shape)

    @property
    def metadata(self) -> ToolMetadata:
        return self._metadata

    def call(self, /, *given: Any, **named: Any) -> ToolOutput:
        output: ToolOutput = asyncio_run(self.acall(*given, **named))
        return output

    async def acall(self, /, *given: Any, **named: Any) -> ToolOutput:
        # For a tool with one parameter, LlamaIndex's `call_tool` passes its value by position.
        tool, run = self.memory_tool, await Run.current()
        arguments = dict(zip(tool.parameters["properties"], given, strict=False)) | named
        if run and hasattr(run.memory, "talk"):  # A `CitedMemory`, perhaps on another store.
            talk = self._host.join(run.memory.talk)
        else:
            talk = self._host.conversation()
        seen = translated([*await run.memory.aget_all(), *run.steps]) if run and tool.writes else []
        reply = await as_called(talk, run).call(tool.name, arguments, seen)
        text, failed = reply.text, reply.failed
        return ToolOutput(tool.name, text, raw_input=arguments, raw_output=text, is_error=failed)
