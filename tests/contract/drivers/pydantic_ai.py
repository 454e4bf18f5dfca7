"""A Pydantic AI agent with `MemoryCapability`. Its history is kept as JSON between runs."""

import asyncio
import json
from collections import defaultdict
from contextlib import suppress
from uuid import uuid4

from pydantic_ai import Agent, ToolFailed
from pydantic_ai import messages as ai
from pydantic_ai.capabilities import AbstractCapability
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
        self._others = []
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        agent = self._agent(scripted := Scripted(*script))
        history = ai.ModelMessagesTypeAdapter.validate_json(self._histories[user, session])
        scope = {"project": project, "remember": remember}
        run = agent.run(
            text, message_history=history, conversation_id=session, user_id=user, metadata=scope
        )
        with suppress(PermissionError):
            self._histories[user, session] = asyncio.run(run).all_messages_json()
        return scripted.script.requests

    def hand_over(self, session, *, of, to):
        self._histories[to, session] = self._histories[of, session]

    def resend(self, said):
        history = [
            ai.ModelResponse([ai.TextPart(text)])
            if n % 2
            else ai.ModelRequest.user_text_prompt(text)
            for n, text in enumerate(said[:-1])
        ]
        asyncio.run(self._agent(Scripted()).run(said[-1], message_history=history))

    def block(self, word):
        class Guardrails(AbstractCapability):
            async def before_model_request(self, ctx, request_context):
                if word in ctx.prompt:
                    raise PermissionError
                return request_context

            async def after_run(self, ctx, *, result):
                if word in result.output:
                    raise PermissionError
                return result

        self._others = [Guardrails()]

    def delegate(self, task, *script):
        async def ask() -> str:
            return (await self._agent(Scripted(*script)).run(task)).output

        asyncio.run(Agent(Scripted(Call("ask", {})).model, tools=[ask]).run("Go."))

    def _agent(self, scripted):
        options = {"tools": [scripted.fetch], "capabilities": [self._capability, *self._others]}
        return Agent(scripted.model, instructions="Be kind.", **options)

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
