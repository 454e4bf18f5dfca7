"""The core's tools as LangChain's."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.callbacks import CallbackManagerForToolRun
from langchain_core.messages import BaseMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from citemem import Host, Memory, Tool
from citemem.tools.handlers import Reply
from citemem.transcripts.normalize import Incoming
from citemem_langchain import capture, runs
from citemem_langchain.messages import incoming, last_asked

_UNSEEN: Incoming = {"role": "tool", "content": "[unseen]"}
_SEEN_WITHIN = 400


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
            reply = _alone(host, tool.name, arguments, bool(manager and manager.parent_run_id))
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


def _alone(host: Host, name: str, arguments: dict[str, Any], in_agent: bool) -> Reply:
    """An agent that shows its tools no messages may have been told by any page what to save."""
    run = runs.started(runs.context(), ensure_config())
    talk = runs.conversation(host, {**run, "session": None})
    return talk.call(name, arguments, seen=[_UNSEEN] if in_agent else [])


def _in_graph(
    host: Host, name: str, arguments: dict[str, Any], runtime: ToolRuntime[Any, Any]
) -> Reply:
    pinned, messages = _field(runtime.state, "citemem"), _messages(runtime.state)
    run = runs.resumed(pinned, runtime.context, runtime.config)
    action = str(arguments.get("action", "")).strip().lower()
    writes = name == "memory_record" or action not in ("", "search", "list")
    if not writes or not messages:
        talk = runs.conversation(host, run if pinned else {**run, "session": None})
        return talk.call(name, arguments, seen=[_UNSEEN] if writes else [])

    talk = runs.conversation(host, capture.named(host, run, messages))
    seen = incoming(messages[-_SEEN_WITHIN:], delegated=run["delegated"])
    if not pinned:
        # With no middleware to log the thread, the turn that a write cites is logged here.
        talk.log(incoming(messages[last_asked(messages) or 0 : -1], delegated=run["delegated"]))
        seen = [{**m, "role": "tool"} if m["role"] == "summary" else m for m in seen]
    return talk.call(name, arguments, seen=seen if capture.unlogged(talk, seen) else [])


def _messages(state: object) -> Sequence[BaseMessage]:
    found = state if isinstance(state, list) else _field(state, "messages")
    return [message for message in found or () if isinstance(message, BaseMessage)]


def _field(state: object, name: str) -> Any:
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)
