"""The server. It never sees the conversation, so it logs nothing and what it saves is uncited."""

from importlib.metadata import version
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from citemem import Error, Host, Memory, Tool
from citemem_mcp.instructions import PROFILE_URI, instructions

_PROFILE = types.Resource(
    uri=PROFILE_URI,
    name="profile",
    title="Memory profile",
    description="The facts and notes that are remembered about the user, as they stand now.",
    mime_type="text/plain",
)


def create_server(memory: Memory, *, remember: bool = True) -> Server[Any]:
    """A server for one user and project. Its instructions hold the profile as it is now."""
    host = Host(memory)
    conversation = host.conversation(remember=remember)
    tools = [_described(tool, remember) for tool in host.tools()]

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reply = await run_sync(conversation.call, params.name, params.arguments)
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text)], is_error=reply.failed
        )

    async def list_resources(context: object, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[_PROFILE])

    async def read_resource(
        context: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != PROFILE_URI:
            message = f"There is no resource {params.uri!r:.60}. There is: {PROFILE_URI}."
            raise MCPError(types.INVALID_PARAMS, message)
        try:
            prompt = await run_sync(conversation.memory.prompt)
        except Error as error:
            raise MCPError(types.INTERNAL_ERROR, f"Memory could not be read: {error}") from error
        text = prompt.profile or "The profile is empty."
        return types.ReadResourceResult(
            contents=[
                types.TextResourceContents(uri=PROFILE_URI, mime_type="text/plain", text=text)
            ]
        )

    return Server(
        "citemem",
        version=version("citemem"),
        instructions=instructions(conversation) or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )


def serve(memory: Memory, *, remember: bool = True) -> None:
    """Serves over standard input and output, until the client hangs up."""
    server = create_server(memory, remember=remember)

    async def run() -> None:
        async with stdio_server() as (read, write):
            await server.run(read, write, server.create_initialization_options())

    anyio.run(run)


def _described(tool: Tool, remember: bool) -> types.Tool:
    reads = not (tool.writes and remember)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        annotations=types.ToolAnnotations(
            read_only_hint=reads, destructive_hint=not reads, open_world_hint=False
        ),
    )
