"""Telling which tool a result comes from."""

import re
from collections.abc import Collection

from citemem.model.kinds import TOOLS
from citemem.transcripts.providers import Part

_MCP_PREFIX = re.compile(r"^(mcp_+)?citemem[_.:-]+")
"""Over MCP, hosts put the server's name before a tool's."""
_CALLS_KEPT = 256


class ToolCalls:
    """A session's latest tool calls. Most providers' results name only their call, not its tool."""

    def __init__(self, own: Collection[str] = TOOLS) -> None:
        """`own` has the names under which the model is offered citemem's tools."""
        self.own = own
        self.handoffs: Collection[str] = ()
        self._tools: dict[str, list[str | None]] = {}

    def note(self, calls: list[Part]) -> None:
        """Notes one message's calls. Some providers give them all the same id."""
        for id in {call.call_id for call in calls if call.call_id}:
            self._tools.pop(id, None)
            self._tools[id] = [call.tool for call in calls if call.call_id == id]
        for oldest in list(self._tools)[:-_CALLS_KEPT]:
            self._tools.pop(oldest, None)

    def tool_of(self, result: Part) -> str | None:
        tools = self._tools.get(result.call_id or "") or [None]
        called = tools.pop(0) if len(tools) > 1 else tools[0]
        return result.tool or called

    def is_own(self, tool: str | None) -> bool:
        name, is_ours_over_mcp = _MCP_PREFIX.subn("", str(tool))
        return tool in self.own or bool(is_ours_over_mcp and name.endswith(TOOLS))
