"""The core's tools as LangChain's."""

from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.callbacks import CallbackManagerForToolRun
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from citemem import Host, Incoming, Memory, Reply, Tool
from citemem_langchain import runs

_UNSEEN: Incoming = {"role": "tool", "content": "[unseen]"}


def memory_tools(memory: Memory) -> list[BaseTool]:
    """For an agent without `MemoryMiddleware`. They take their scope from the run, as it does."""
    host = Host(memory)
    return [_tool(host, tool) for tool in host.tools()]


class _MemoryTool(StructuredTool):
    """Passes on any argument that a model makes up, even `self`, for the core to answer.

    Having no coroutine, it runs in a worker thread when it is awaited.
    """

    def _run(self, /, run_manager: Any = None, runtime: Any = None, **arguments: Any) -> str:  # type: ignore[override]
        assert self.func
        return str(self.func(arguments, runtime, run_manager))


def _tool(host: Host, tool: Tool) -> BaseTool:
    # LangGraph injects `runtime` because it finds it in this signature.
    def run(
        arguments: dict[str, Any],
        runtime: ToolRuntime[Any, Any],
        manager: CallbackManagerForToolRun | None,
    ) -> str:
        if isinstance(runtime, ToolRuntime):
            reply = _in_graph(host, tool.name, arguments, runtime)
        else:
            # An agent that shows its tools no messages may have been told by a page what to save.
            seen = [_UNSEEN] if manager and manager.parent_run_id else []
            reply = runs.without_session(host, ensure_config()).call(tool.name, arguments, seen)
        if reply.failed:
            raise ToolException(reply.text)
        return reply.text

    return _MemoryTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.parameters,
        func=run,
        handle_tool_error=True,
    )


def _in_graph(
    host: Host, name: str, arguments: dict[str, Any], runtime: ToolRuntime[Any, Any]
) -> Reply:
    state = runtime.state
    messages = (state if isinstance(state, list) else runs.field(state, "messages")) or []
    pinned = runs.field(state, "citemem")
    run = runs.resumed(pinned, runtime.context, runtime.config)
    talk = runs.conversation(host, run).named_after(messages)
    # With no middleware to log the thread, the turn that a save cites is logged now.
    return talk.call(name, arguments, messages or [_UNSEEN], log_turn=not pinned)
