"""The core's tools as LangChain's."""

from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from citemem import AsyncMemory, Host, Memory, Tool
from citemem.kit import field_of, stamp_of_turn
from citemem_langchain import runs


def memory_tools(memory: Memory | AsyncMemory) -> list[BaseTool]:
    """The tools alone. They take their scope from the run, as `MemoryMiddleware` does."""
    host = Host(memory)
    return [_tool(host, tool) for tool in host.tools()]


class MemoryTool(StructuredTool):
    """Passes on any argument that a model makes up, even `self`, for the core to answer.

    Having no coroutine, it runs in a worker thread when it is awaited.
    """

    def _run(self, /, run_manager: Any = None, runtime: Any = None, **arguments: Any) -> str:  # type: ignore[override]
        assert self.func
        return str(self.func(arguments, runtime))


def _tool(host: Host, tool: Tool) -> BaseTool:
    # LangGraph injects `runtime` because it finds it in this signature.
    def run(arguments: dict[str, Any], runtime: ToolRuntime[Any, Any]) -> str:
        if isinstance(runtime, ToolRuntime):
            state, seen = runtime.state, runs.messages_in(runtime.state)
            logs = field_of(state, "citemem") or stamp_of_turn(seen)
            talk = runs.conversation(host, runtime.context, runtime.config, state).named_after(seen)
            # If nothing else logs the thread, the turn that a save cites is logged now.
            reply = talk.call(tool.name, arguments, seen, log_turn=not logs, outside=not seen)
        else:
            reply = runs.without_session(host, ensure_config()).call(tool.name, arguments)
        if reply.failed:
            raise ToolException(reply.text)
        return reply.text

    name, about, schema = tool.name, tool.description, tool.parameters
    return MemoryTool(
        name=name, description=about, args_schema=schema, func=run, handle_tool_error=True
    )
