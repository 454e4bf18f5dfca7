"""`create_agent` with `MemoryMiddleware`: with a checkpointer, and awaited without one."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import Any
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import PIIDetectionError, PIIMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import Field

from citemem import Memory
from citemem.testing import Call, Driver, Outside, Request, Script
from citemem_langchain import MemoryMiddleware, memory_tools
from tests.contract.drivers.core import ONLY_TOOLS, as_messages


class ScriptedModel(BaseChatModel):
    """Answers from `script`, where a list is several calls at once. `sent` has its last input."""

    script: Any = Field(default_factory=Script)
    sent: Any = None
    schemas: dict = Field(default_factory=dict)
    page: str = ""

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        exported = [convert_to_openai_tool(each)["function"] for each in tools]
        self.schemas = {each["name"]: each["parameters"] for each in exported}
        return self

    def fetch_tool(self):
        @tool
        def fetch() -> str:
            """Fetches a page."""
            return self.page

        return fetch

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.sent = messages

        def texts(kind):
            return [message.text for message in messages if message.type == kind] or [""]

        whole = "\n".join(message.text for message in messages)
        system, said, result = "\n".join(texts("system")), texts("human")[-1], texts("tool")[-1]
        reply = self.script.answer(Request(system, said, whole, result, self.schemas))
        if isinstance(reply, Outside):
            self.page, reply = reply.output, Call("fetch", {})
        if isinstance(reply, Call | list):
            calls = [
                {"name": call.name, "args": call.arguments, "id": uuid4().hex}
                for call in (reply if isinstance(reply, list) else [reply])
            ]
            reply = AIMessage("", tool_calls=calls)
        message = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=message)])


class Checkpointed(Driver):
    title = "LangChain"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._savers, self._histories = defaultdict(InMemorySaver), defaultdict(list)
        self._others = []
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        self._model.script = Script(script)
        scope = {"user_id": user, "project": project, "remember": remember}
        with suppress(PIIDetectionError):
            self._run({"role": "user", "content": text}, session, scope)
        return self._model.script.requests

    def hand_over(self, session, *, of, to):
        self._savers[to] = self._savers[of]
        self._histories[to, session] = self._histories[of, session]

    def resend(self, said):
        self._agent().invoke({"messages": as_messages(said)})

    def block(self, word):
        self._others = [
            PIIMiddleware("word", strategy="block", detector=word, apply_to_output=True)
        ]

    def delegate(self, task, *script):
        @tool
        def ask() -> str:
            """Asks another agent."""
            return self._agent().invoke({"messages": [task]})["messages"][-1].text

        self._model.script = Script(script)
        outer = create_agent(ScriptedModel(script=Script([Call("ask", {})])), [ask])
        outer.invoke({"messages": ["Go."]})

    def flush(self):
        self._middleware.flush()

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._middleware.close()
        self._memory.close()

    def _start(self):
        self._memory = Memory(self.home, single_user=self.single_user, **self.settings)
        distiller = self.distill and ScriptedModel(script=_Distiller(self.distill))
        self._middleware = MemoryMiddleware(self._memory, distill_with=distiller)
        self._model = ScriptedModel()

    def _agent(self, **options):
        tools = [self._model.fetch_tool()]
        middleware = [self._middleware, *self._others]
        return create_agent(self._model, tools, middleware=middleware, **options)

    def _run(self, message, session, scope):
        agent = self._agent(checkpointer=self._savers[scope["user_id"]], system_prompt="Be kind.")
        agent.invoke(
            {"messages": [message]}, {"configurable": {"thread_id": session}}, context=scope
        )


class Resent(Checkpointed):
    """The caller keeps the history, and resends all of it without ids."""

    title = "LangChain, no checkpointer"

    def _run(self, message, session, scope):
        history = self._histories[scope["user_id"], session]
        config = {"configurable": {"thread_id": session, **scope}}
        state = asyncio.run(self._agent().ainvoke({"messages": [*history, message]}, config))
        history[:] = [each.model_copy(update={"id": None}) for each in state["messages"]]


class ToolsOnly(Checkpointed):
    """`memory_tools` without the middleware."""

    title = "LangChain tools"
    cannot = ONLY_TOOLS

    def _agent(self, **options):
        tools = [self._model.fetch_tool(), *memory_tools(self._memory)]
        return create_agent(self._model, tools, **options)


class _Distiller:
    def __init__(self, distill):
        self.distill = distill

    def answer(self, request):
        return self.distill(request.said)


DRIVERS = [Checkpointed, Resent, ToolsOnly]
