"""Starts `citemem mcp` twice, as an editor would. The second session knows what the first saved."""

import asyncio
import sys
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def main(folder: str) -> None:
    command = ["-m", "citemem_cli", "mcp", "--home", folder]
    server = StdioServerParameters(command=sys.executable, args=command)

    async with Client(server) as client:
        print("== Tools:", ", ".join(tool.name for tool in (await client.list_tools()).tools))
        saved = await client.call_tool(
            "memory", {"action": "save", "content": "Prefers aisle seats."}
        )
        print(*(block.text for block in saved.content if isinstance(block, TextContent)))

    async with Client(server) as client:
        print("\n== The next session's instructions")
        print(client.instructions)


with TemporaryDirectory() as folder:
    asyncio.run(main(folder))
