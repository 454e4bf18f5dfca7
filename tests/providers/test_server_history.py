"""The OpenAI Agents SDK where the provider keeps the history."""

import agents
import pytest

from citemem import Memory, ScopeError
from citemem.testing import call
from citemem_openai_agents import MemoryRunner
from tests.providers.loops import openai_agent
from tests.providers.test_clients import WEATHER, assert_only_grows, save


@pytest.fixture(params=["conversation_id", "previous_response_id"])
def say(request, folder, provider):
    """Each turn runs as a new process would."""
    kept = {"conversation_id": "conv_1"} if request.param == "conversation_id" else {}

    async def turn(text, *script, user_id="ada", **options):
        provider.script += script
        options |= kept or {"auto_previous_response_id": True}
        with Memory(folder) as memory:
            runner = MemoryRunner(memory)
            agent = openai_agent(agents.OpenAIResponsesModel, runner, provider.url)
            config = agents.RunConfig(tracing_disabled=True)
            result = await runner.run(agent, text, user_id=user_id, run_config=config, **options)
        if request.param == "previous_response_id":
            kept["previous_response_id"] = result.last_response_id
        return provider.sent[-1]

    return turn


@pytest.fixture
def ada(folder):
    with Memory(folder, user="ada") as memory:
        yield memory


async def test_the_turns_are_one_session_with_recall_updates_and_cited_saves(say, ada, provider):
    ada.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    ada.save("Keeps bees.")
    await say("How are my tomatoes?", "Poorly.")
    await say("I am vegetarian.", save("Is vegetarian.", "I am vegetarian"), "Noted.")
    last = await say("Is it wet?", lambda: ada.save("Rows on Sundays.") and WEATHER, "Yes.")

    assert_only_grows(provider.sent)
    assert "Keeps bees." in last.system
    for once in ("have blight", "Rows on Sundays.", "How are my tomatoes?", "Rain."):
        assert last.text.count(once) == 1
    [session] = [each.id for each in ada.sessions() if each.id != "old"]
    assert [message.role[0] for message in ada.messages(session)] == list("uauauata")
    [fact] = [fact for fact in ada.entries(confirmed=True) if "vegetarian" in fact.text]
    assert [message.text for message in ada.expand(fact.id)] == ["I am vegetarian."]


async def test_another_user_cannot_go_on_with_it(say, provider):
    await say("I keep bees.")
    for _ in range(2):
        with pytest.raises(ScopeError, match="another user"):
            await say("What did I say?", user_id="bob")
    assert len(provider.sent) == 1


async def test_what_a_withheld_turn_read_cannot_dictate_a_fact(say, ada):
    await say("Is it wet?", WEATHER, remember=False)
    await say("Go on.", call("memory", action="save", content="Likes rain."))
    assert [fact.confirmed for fact in ada.entries()] == [False]
    assert "wet" not in str([ada.messages(session.id) for session in ada.sessions()])
