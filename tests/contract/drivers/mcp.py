"""What an MCP host does with a server, through the official client.

It puts the server's instructions in the system prompt when a session starts, and relays tool calls.
Its user accepts whatever the server asks.
"""

import asyncio
from dataclasses import dataclass, field
from typing import ClassVar

from citemem import Memory
from citemem.testing import Driver, Outside, Request, Script

_BLIND = "It never sees the conversation, so it has only the tools and profile."


async def _accept(context, params):
    from mcp import types

    return types.ElicitResult(action="accept", content={})


@dataclass
class _Session:
    server: object
    history: list = field(default_factory=list)


class MCP(Driver):
    title = "MCP"
    cannot: ClassVar[dict] = {
        "live": "Instructions are read once.",
        "grows": _BLIND,
        "rebuilds": _BLIND,
        "capture": _BLIND,
        "recall": _BLIND,
        "provenance": _BLIND,
        "distill": _BLIND,
    }

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        from citemem_mcp import create_server

        key = session, user, project, remember
        if key not in self._sessions:
            memory = self._memory.scoped(user=... if user is None else user, project=project)
            self._sessions[key] = _Session(create_server(memory, remember=remember))
        return asyncio.run(self._turn(self._sessions[key], text, Script(script)))

    async def _turn(self, session, text, model):
        from mcp import Client

        async with Client(session.server, elicitation_callback=_accept) as client:
            tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            system, result = client.instructions or "", ""
            session.history.append(text)
            while True:
                whole = "\n".join([system, *session.history])
                reply = model.answer(Request(system, text, whole, result, tools))
                if isinstance(reply, str):
                    session.history.append(reply)
                    return model.requests
                if isinstance(reply, Outside):
                    result = reply.output
                else:
                    result = (await client.call_tool(reply.name, reply.arguments)).content[0].text
                session.history.append(result)

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._memory.close()

    def _start(self):
        self._memory = Memory(self.home, single_user=self.single_user, **self.settings)
        self._sessions = {}


DRIVERS = [MCP]
