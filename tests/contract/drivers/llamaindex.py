"""LlamaIndex's two kinds of agent, each with a `CitedMemory` for a session."""

import asyncio

from citemem import Memory
from citemem.testing import Driver


class Function(Driver):
    title = "LlamaIndex"
    agent = "FunctionAgent"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        from llama_index.core.agent import workflow

        from citemem_llamaindex import CitedMemory, memory_tools
        from tests.llamaindex.scripted import agent

        key = session, user, project, remember
        if key not in self._sessions:
            self._sessions[key] = CitedMemory(
                self._memory,
                session_id=session,
                user_id=user,
                project=project,
                remember=remember,
                distill_with=self.distill,
            )
        running = agent(getattr(workflow, self.agent), *script, tools=memory_tools(self._memory))

        async def turn():
            await running.run(text, memory=self._sessions[key])

        asyncio.run(turn())
        return running.llm.script.requests

    def flush(self):
        for session in self._sessions.values():
            session.flush()

    def restart(self):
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


DRIVERS = [Function, ReAct]
