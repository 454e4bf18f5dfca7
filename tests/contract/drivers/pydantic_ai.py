"""A Pydantic AI agent with `MemoryCapability`. Its history is kept as JSON between runs."""

import asyncio
import json
from collections import defaultdict
from uuid import uuid4

from pydantic_ai import Agent, ToolFailed
from pydantic_ai import messages as ai
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from citemem import Memory
from citemem.testing import Call, Driver, Outside, Request, Script
from citemem_pydantic_ai import MemoryCapability


class Scripted:
    """Its `model` answers from `script`, where a list is a reply's parts. `sent` is its input."""

    def __init__(self, *script):
        self.script, self.sent, self.page = Script(script), [], None
        self.model = FunctionModel(self._respond, stream_function=self._stream)

    def fetch(self) -> str:
        """Fetches a page."""
        if self.page.failed:
            raise ToolFailed(self.page.output)
        return self.page.output

    def _respond(self, messages, info):
        self.sent = messages
        parts = [part for message in messages for part in message.parts]

        def texts(*kinds):
            return [str(part.content) for part in parts if isinstance(part, kinds)] or [""]

        system = info.instructions or ""
        whole = "\n".join([system, *texts(ai.UserPromptPart, ai.ToolReturnPart, ai.TextPart)])
        tools = {tool.name: tool.parameters_json_schema for tool in info.function_tools}
        said, result = texts(ai.UserPromptPart)[-1], texts(ai.ToolReturnPart)[-1]
        reply = self.script.answer(Request(system, said, whole, result, tools))
        if isinstance(reply, Outside):
            self.page, reply = reply, Call("fetch", {})
        if isinstance(reply, Call):
            reply = [ai.ToolCallPart(reply.name, json.dumps(reply.arguments), uuid4().hex)]
        return ai.ModelResponse([ai.TextPart(reply)] if isinstance(reply, str) else reply)

    async def _stream(self, messages, info):
        [part] = self._respond(messages, info).parts
        if isinstance(part, ai.TextPart):
            for character in part.content:
                yield character
        else:
            yield {0: DeltaToolCall(part.tool_name, part.args, tool_call_id=part.tool_call_id)}


class PydanticAI(Driver):
    title = "Pydantic AI"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._histories = defaultdict(lambda: b"[]")
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        scripted = Scripted(*script)
        agent = Agent(
            scripted.model,
            instructions="Be kind.",
            tools=[scripted.fetch],
            capabilities=[self._capability],
        )
        history = ai.ModelMessagesTypeAdapter.validate_json(self._histories[user, session])
        scope = {"project": project, "remember": remember}
        run = agent.run(
            text, message_history=history, conversation_id=session, user_id=user, metadata=scope
        )
        self._histories[user, session] = asyncio.run(run).all_messages_json()
        return scripted.script.requests

    def flush(self):
        self._capability.flush()

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._capability.close()
        self._memory.close()

    def _start(self):
        self._memory = Memory(self.home, single_user=self.single_user, **self.settings)
        self._capability = MemoryCapability(self._memory, distill_with=self.distill)


DRIVERS = [PydanticAI]
