"""The server. It never sees the conversation, so the user's word must reach it another way."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, Protocol

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from citemem import Error, Host, Memory, Reply, Tool
from citemem_mcp import approval
from citemem_mcp.approval import Context
from citemem_mcp.instructions import PROFILE_URI, instructions

_PROFILE = types.Resource(
    uri=PROFILE_URI,
    name="profile",
    title="Memory profile",
    description="The facts and notes that are remembered about the user, as they stand now.",
    mime_type="text/plain",
)
_UNSEEN = (
    "\nThis server cannot see the conversation, so a quote will not help and a save stays uncited. "
    "The user can accept a fact with `citemem confirm ID`, or remove one with `citemem forget ID`."
)
_DECLINED = "\nThe user was asked, and did not agree. Do not try again."


class Hooks(Protocol):
    """A client's hooks, which log its sessions to the same memory."""

    @property
    def give_profile(self) -> bool:
        """Whether the server can leave it out of its instructions."""

    def check_is_on(self) -> None:
        """Raises an `Error` if memory is switched off here."""

    def call(
        self, name: str, arguments: Mapping[str, Any], meta: Mapping[str, Any], *, approved: bool
    ) -> Reply | None:
        """Runs a tool in the session that made the call. None if that is not known."""


def create_server(
    memory: Memory, *, remember: bool = True, trust_client: bool = False, hooks: Hooks | None = None
) -> Server[Any]:
    """A server for one user and project. Its instructions hold the profile as it is now.

    `trust_client` is for a client that asks the user before each call.
    """
    host = Host(memory)
    unseen = host.conversation(remember=remember)
    tools = [_described(tool, remember) for tool in host.tools()]

    def run(context: Context, params: types.CallToolRequestParams, approved: bool) -> Reply:
        name, arguments, reply = params.name, params.arguments or {}, None
        try:
            if hooks:
                hooks.check_is_on()
            if hooks and remember:
                reply = hooks.call(name, arguments, context.meta or {}, approved=approved)
        except (Error, OSError) as error:
            return Reply(f"Error: {error}", failed=True)
        return reply or unseen.call(name, arguments, approved=approved)

    def profile() -> str:
        if hooks:
            hooks.check_is_on()
        return unseen.memory.prompt().profile

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        answer = approval.answer_in(params)
        reply = await run_sync(run, context, params, trust_client or bool(answer))
        if reply.needs_user and answer is None and approval.can_ask(context):
            question = await run_sync(approval.question, unseen.memory, params.arguments or {})
            agreed = await approval.ask(context, params, question)
            if isinstance(agreed, types.InputRequiredResult):
                return agreed
            if answer := agreed:
                reply = await run_sync(run, context, params, True)
        text = reply.text
        if reply.needs_user:
            text += _UNSEEN if answer is None else _DECLINED
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=reply.failed)

    async def list_resources(context: object, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[_PROFILE])

    async def read_resource(
        context: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != PROFILE_URI:
            message = f"There is no resource {params.uri!r:.60}. There is: {PROFILE_URI}."
            raise MCPError(types.INVALID_PARAMS, message)
        try:
            text = await run_sync(profile) or "The profile is empty."
        except Error as error:
            raise MCPError(types.INTERNAL_ERROR, f"Memory could not be read: {error}") from error
        return types.ReadResourceResult(
            contents=[
                types.TextResourceContents(uri=PROFILE_URI, mime_type="text/plain", text=text)
            ]
        )

    return Server(
        "citemem",
        version=version("citemem"),
        instructions=None if hooks and hooks.give_profile else instructions(unseen) or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )


def serve(
    memory: Memory, *, remember: bool = True, trust_client: bool = False, hooks: Hooks | None = None
) -> None:
    """Serves over standard input and output, until the client hangs up."""
    server = create_server(memory, remember=remember, trust_client=trust_client, hooks=hooks)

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
