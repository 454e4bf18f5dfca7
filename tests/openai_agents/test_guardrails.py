"""Guardrails, trimmed sessions and resumed runs: what must stay out of the transcript."""

import asyncio
from contextlib import nullcontext

import pytest
from agents import (
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    SessionSettings,
    function_tool,
)

from citemem import Memory, ScopeError
from citemem.testing import call
from citemem_openai_agents import MemoryRunner
from tests.contract.drivers.openai_agents import Scripted, guardrails
from tests.openai_agents.turns import agent_of, logged, save

TRIPPED = {"input": InputGuardrailTripwireTriggered, "answer": OutputGuardrailTripwireTriggered}


async def streamed(runner, *arguments, **options):
    async for _ in runner.run_streamed(*arguments, **options).stream_events():
        pass


async def awaited(runner, *arguments, **options):
    await runner.run(*arguments, **options)


@pytest.mark.parametrize("run", [awaited, streamed])
@pytest.mark.parametrize("in_parallel", [True, False])
@pytest.mark.parametrize("blocked", ["input", "answer", None])
async def test_only_what_passes_is_kept(runner, ada, as_ada, run, in_parallel, blocked):
    text = "I row in zanzibar." if blocked == "input" else "I row."
    answer = "To zanzibar?" if blocked == "answer" else "Noted."
    scripted = Scripted(save("Rows.", quote="I row"), answer)
    agent = agent_of(runner, scripted, **guardrails("zanzibar", run_in_parallel=in_parallel))
    with pytest.raises(TRIPPED[blocked]) if blocked else nullcontext():
        await run(runner, agent, text, **as_ada)
    await run(runner, agent_of(runner, Scripted()), "Next.", **as_ada)
    kept = {"input": [], "answer": [text], None: [text, answer]}[blocked]
    assert [text for _, text in logged(ada)] == [*kept, "Next.", "ok"]
    cited = [message.text for fact in ada.entries() for message in ada.expand(fact.id)]
    assert cited == kept[:1]


async def test_the_model_does_not_wait_for_a_parallel_guardrail(runner, ada, as_ada):
    asked, options = asyncio.Event(), guardrails("zanzibar")
    [guardrail] = options["input_guardrails"]
    check = guardrail.guardrail_function

    async def after_the_model(*arguments):
        await asyncio.wait_for(asked.wait(), 20)
        return await check(*arguments)

    guardrail.guardrail_function = after_the_model
    scripted = Scripted(lambda request: asked.set() or "Hi.")
    await runner.run(agent_of(runner, scripted, **options), "Hello.", **as_ada)
    assert logged(ada) == [("user", "Hello."), ("assistant", "Hi.")]


@pytest.mark.parametrize("limit", [5, 6])
async def test_a_trimmed_session_stays_its_users_and_its_withheld_turn_stays_out(
    folder, ada, as_ada, limit
):
    as_ada["session"].session_settings = SessionSettings(limit=limit)
    for number in range(8):
        with Memory(folder) as restarted:
            runner = MemoryRunner(restarted)
            agent = agent_of(runner, Scripted(f"Answer {number}."))
            await runner.run(agent, f"Question {number}?", remember=number != 2, **as_ada)
    with pytest.raises(ScopeError, match="another user"), Memory(folder) as restarted:
        await MemoryRunner(restarted).run(agent, "Hello.", **as_ada | {"user_id": "bob"})
    assert [text[-2] for _, text in logged(ada)] == list("00113344556677")


async def test_an_input_of_several_messages_is_logged_whole(runner, ada, as_ada):
    items = [{"role": "user", "content": text} for text in ("One.", "Two.")]
    await runner.run(agent_of(runner, Scripted()), items, **as_ada)
    assert [text for _, text in logged(ada)] == ["One.", "Two.", "ok"]


async def test_a_withheld_run_is_still_withheld_when_it_is_resumed(runner, ada, as_ada):
    send = function_tool(lambda: "Sent.", name_override="send", needs_approval=True)
    agent = agent_of(runner, Scripted(call("send"), save("Is ill."), "Done."), send)
    state = (await runner.run(agent, "Say I am ill.", remember=False, **as_ada)).to_state()
    state.approve(state.get_interruptions()[0])
    assert (await runner.run(agent, state, **as_ada)).final_output == "Done."
    assert ada.sessions() == ada.entries() == []


def test_the_sdk_still_has_the_private_gate_that_the_adapter_reads():
    from agents.run_internal.guardrails import _input_guardrail_tool_gate, _InputGuardrailToolGate

    assert _input_guardrail_tool_gate.get() is None
    assert (_InputGuardrailToolGate().task, _InputGuardrailToolGate().rejection) == (None, None)
