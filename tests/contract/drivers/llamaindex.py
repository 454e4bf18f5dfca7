"""LlamaIndex's two kinds of agent, each with a `CitedMemory` for a session."""

import asyncio
from typing import ClassVar

from llama_index.core.agent import workflow
from llama_index.core.memory import ChatMemoryBuffer

from citemem import Memory
from citemem.testing import Call, Driver
from citemem_llamaindex import CitedMemory, memory_tools
from tests.contract.drivers.core import ONLY_TOOLS
from tests.llamaindex.scripted import agent


class Function(Driver):
    title = "LlamaIndex"
    agent = "FunctionAgent"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._histories = {}
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        key, options = (session, user, project), {"project": project, "remember": remember}
        if key in self._sessions and self._sessions[key].talk.remember != remember:
            self._histories[key] = self._sessions.pop(key).get_all()
        if key not in self._sessions:
            self._sessions[key] = CitedMemory(
                self._memory,
                session_id=session,
                user_id=user,
                distill_with=self.distill,
                chat_history=self._histories.pop(key, None),
                **options,
            )
        return self._turn(text, script, self._memory, self._sessions[key])

    def hand_over(self, session, *, of, to):
        key = session, of, None
        kept = self._sessions[key].get_all() if key in self._sessions else self._histories[key]
        self._histories[session, to, None] = kept

    def delegate(self, task, *script):
        async def ask() -> str:
            """Asks another agent."""
            inner = agent(getattr(workflow, self.agent), *script, tools=memory_tools(self._memory))
            return str(await inner.run(task, memory=CitedMemory(self._memory)))

        async def turn():
            await agent(workflow.FunctionAgent, Call("ask", {}), tools=[ask]).run("Go.")

        asyncio.run(turn())

    def _turn(self, text, script, memory, short_term):
        running = agent(getattr(workflow, self.agent), *script, tools=memory_tools(memory))

        async def turn():
            await running.run(text, memory=short_term)

        asyncio.run(turn())
        return running.llm.script.requests

    def flush(self):
        for session in self._sessions.values():
            session.flush()

    def restart(self):
        self._histories |= {key: session.get_all() for key, session in self._sessions.items()}
        self.close()
        self._start()

    def close(self):
        self._memory.close()

    def _start(self):
        self._memory = Memory(self.home, single_user=self.single_user, **self.settings)
        self._sessions = {}


class ReAct(Function):
    title = "LlamaIndex ReAct"
    agent = "ReActAgent"
    cannot: ClassVar = {"grows": "It rewrites earlier steps, so requests change."}


class ToolsOnly(Function):
    """`memory_tools` on a `Memory` that has the run's scope, and no `CitedMemory`."""

    title = "LlamaIndex tools"
    cannot: ClassVar = {**ONLY_TOOLS, "read_only": "They have no read-only run."}

    def say(self, text, *script, session, user=None, project=None, remember=True):
        scoped = self._memory.scoped(project=project, **({"user": user} if user else {}))
        history = self._sessions.setdefault((session, user), ChatMemoryBuffer.from_defaults())
        return self._turn(text, script, scoped, history)


DRIVERS = [Function, ReAct, ToolsOnly]
