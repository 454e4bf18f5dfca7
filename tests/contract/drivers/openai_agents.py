"""An agent of the OpenAI Agents SDK under `MemoryRunner`, with the SDK's own sessions."""

import asyncio
from uuid import uuid4

from agents import Agent, SQLiteSession, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from citemem import Memory
from citemem.testing import Call, Driver, Outside, Request, Script
from citemem_openai_agents import MemoryRunner

set_tracing_disabled(True)  # or the SDK sends each run to OpenAI


class Scripted:
    """Its `model` answers from `script`, where a list is a reply's items."""

    def __init__(self, *script):
        self.script, self.page = Script(script), None
        self.model = ScriptedModel([ModelStep.respond(self._respond)] * (len(script) + 5))

        @function_tool
        def fetch() -> str:
            """Fetches a page."""
            return self.page.output

        self.fetch = fetch

    def _respond(self, sent):
        def text(item):
            content = item.get("output", item.get("content")) or ""
            return content if isinstance(content, str) else "".join(b["text"] for b in content)

        system = sent.system_instructions or ""
        said = [text(item) for item in sent.input if item.get("role") == "user"] or [""]
        results = [text(item) for item in sent.input if "output" in item] or [""]
        whole = "\n".join([system, *map(text, sent.input)])
        tools = {tool.name: tool.params_json_schema for tool in sent.tools}
        reply = self.script.answer(Request(system, said[-1], whole, results[-1], tools))
        if isinstance(reply, Outside):
            self.page, reply = reply, Call("fetch", {})
        if isinstance(reply, Call):
            return [function_call(reply.name, reply.arguments, call_id=uuid4().hex)]
        # As over Chat Completions, every message has the same id.
        return (
            [assistant_message(reply, item_id="__fake_id__")] if isinstance(reply, str) else reply
        )


class OpenAIAgents(Driver):
    title = "OpenAI Agents"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._sessions = {}
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        scripted = Scripted(*script)
        tools = [scripted.fetch, *self._runner.tools]
        agent = Agent("Helper", instructions="Be kind.", model=scripted.model, tools=tools)
        if (user, session) not in self._sessions:
            self._sessions[user, session] = kept = SQLiteSession(session)
            self.opened.callback(kept.close)
        scope = {"user_id": user, "project": project, "remember": remember}
        kept = self._sessions[user, session]
        asyncio.run(self._runner.run(agent, text, session=kept, max_turns=None, **scope))
        return scripted.script.requests

    def flush(self):
        self._runner.flush()

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._runner.close()
        self._memory.close()

    def _start(self):
        self._memory = Memory(self.home, single_user=self.single_user, **self.settings)
        self._runner = MemoryRunner(self._memory, distill_with=self.distill)


DRIVERS = [OpenAIAgents]
