"""An agent of the OpenAI Agents SDK under `MemoryRunner`, with the SDK's own sessions."""

import asyncio
from contextlib import suppress
from uuid import uuid4

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    InputGuardrailTripwireTriggered,
    OutputGuardrail,
    OutputGuardrailTripwireTriggered,
    Runner,
    SQLiteSession,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from citemem import Memory
from citemem.testing import Call, Driver, Outside, Request, Script
from citemem_openai_agents import MemoryRunner
from tests.contract.drivers.core import as_messages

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


def guardrails(word, **options):
    """The options of an agent that blocks a word. Like real ones, they are slower than a step."""

    async def check(context, agent, text):
        await asyncio.sleep(0.1)
        newest = text[-1] if isinstance(text, list) else text
        return GuardrailFunctionOutput(None, tripwire_triggered=word in str(newest))

    return {
        "input_guardrails": [InputGuardrail(check, **options)],
        "output_guardrails": [OutputGuardrail(check)],
    }


class OpenAIAgents(Driver):
    title = "OpenAI Agents"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._sessions, self._guardrails = {}, {}
        self._start()

    def say(self, text, *script, session, user=None, project=None, remember=True):
        agent = self._agent(scripted := Scripted(*script))
        if (user, session) not in self._sessions:
            self._sessions[user, session] = kept = SQLiteSession(session)
            self.opened.callback(kept.close)
        scope = {"user_id": user, "project": project, "remember": remember}
        kept = self._sessions[user, session]
        with suppress(InputGuardrailTripwireTriggered, OutputGuardrailTripwireTriggered):
            asyncio.run(self._runner.run(agent, text, session=kept, max_turns=None, **scope))
        return scripted.script.requests

    def hand_over(self, session, *, of, to):
        self._sessions[to, session] = self._sessions[of, session]

    def resend(self, said):
        asyncio.run(self._runner.run(self._agent(Scripted()), as_messages(said)))

    def block(self, word):
        self._guardrails = guardrails(word)

    def delegate(self, task, *script):
        @function_tool
        async def ask() -> str:
            return (await self._runner.run(self._agent(Scripted(*script)), task)).final_output

        outer = Agent("Outer", model=Scripted(Call("ask", {})).model, tools=[ask])
        asyncio.run(Runner.run(outer, "Go."))

    def _agent(self, scripted):
        tools = [scripted.fetch, *self._runner.tools]
        options = {"instructions": "Be kind.", "model": scripted.model, **self._guardrails}
        return Agent("Helper", tools=tools, **options)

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
