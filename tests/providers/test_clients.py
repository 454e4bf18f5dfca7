"""Every provider accepts what citemem adds, through every client and framework."""

from itertools import pairwise

import anthropic
import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain.agents.structured_output import ProviderStrategy
from langchain_anthropic.middleware import StateClaudeMemoryMiddleware
from langchain_core.language_models import FakeListChatModel
from langgraph.types import Command
from pydantic import BaseModel

from citemem import Host, Memory
from citemem.testing import call
from citemem_langchain import MemoryModel
from tests.providers.loops import LOOPS, SYSTEM, Messages, chat_anthropic, chat_openai, langchain

WEATHER = call("weather")
THERAPY = "I see a therapist in Kreuzberg on Tuesdays."


class Place(BaseModel):
    city: str


def save(content, quote):
    return call("memory", action="save", content=content, quote=quote)


def assert_only_grows(requests):
    for before, after in pairwise(requests):
        assert after.segments[: len(before.segments)] == before.segments


@pytest.fixture(params=LOOPS)
def say(request, memory, provider):
    loop = LOOPS[request.param](memory, provider.url)

    def turn(text, *script):
        provider.script += script
        loop(text)
        assert provider.streamed == len(provider.sent) or "streamed" not in request.param
        return provider.sent[-1]

    return turn


def test_requests_only_grow_through_recall_a_save_and_changes_elsewhere(say, memory, provider):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    bees = memory.save("Keeps bees.")

    say("How are my tomatoes?", "Poorly.")
    say("Remember that I am vegetarian.", save("Is vegetarian.", "I am vegetarian"), "Noted.")
    say("Is it wet?", lambda: memory.save("Rows on Sundays.") and WEATHER, "Yes.")
    assert "Rows on Sundays." in provider.sent[-1].messages[-1][1]
    memory.update(bees.id, text="Keeps wasps.")
    last = say("Thanks.", "Bye.")

    assert len(provider.sent) == 6
    assert_only_grows(provider.sent)
    assert last.system.startswith(SYSTEM) and "Keeps bees." in last.system
    assert last.text.count("have blight") == last.text.count("Keeps wasps.") == 1
    assert last.text.count("<memory-update>") == 2
    [fact] = [fact for fact in memory.entries() if "vegetarian" in fact.text]
    assert [m.text for m in memory.expand(fact.id)] == ["Remember that I am vegetarian."]
    logged = [(m.role, m.text) for m in memory.messages("chat")]
    assert [role[0] for role, _ in logged] == list("uauauataua")
    assert "Rain." in logged[6][1] and "memory" not in str(logged)


@pytest.mark.parametrize("remove", [Memory.forget, Memory.erase])
def test_what_is_removed_in_mid_turn_is_disowned_and_then_left_out(say, memory, provider, remove):
    memory.log("old", [{"role": "user", "content": THERAPY}])
    fact = memory.save("Sees a therapist on Tuesdays.", session="old")

    say("What do I do in Kreuzberg?", call("memory", action="list"), "You know best.")
    warned = say("Is it wet?", lambda: remove(memory, fact.id) and WEATHER, "Yes.")
    assert_only_grows(provider.sent)
    assert warned.text.count("therapist") == 3
    assert f"do not use or repeat: {fact.id}" in warned.messages[-1][1]

    rebuilt = say("Thanks.", WEATHER, "Bye.")
    say("One more thing.")
    assert "therapist" not in rebuilt.text and "has been forgotten" in rebuilt.text
    assert rebuilt.count("reasoning") <= 1
    assert_only_grows(provider.sent[-3:])


def test_the_mock_refuses_thinking_behind_a_changed_prefix(memory, provider):
    loop = Messages(memory, provider.url)
    loop("Hello.")
    loop.messages[0]["content"] = "Be terse."
    with pytest.raises(anthropic.BadRequestError, match="bound to a different"):
        loop("Again.")


def test_another_process_sends_the_same_bytes(memory, folder, provider):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    loop = Messages(memory, provider.url)
    for n, text in enumerate(["How are my tomatoes?", "Thanks.", "Bye."]):
        with Memory(folder, single_user=True) as other:
            loop.talk = Host(other).conversation("chat")
            loop(text)
            other.save(f"Owns hive {n}.")
    assert_only_grows(provider.sent)
    assert provider.sent[-1].count("reasoning") == 2


@pytest.mark.parametrize("remember", [True, False])
def test_a_turn_that_the_record_lacks_costs_only_reasoning(memory, folder, provider, remember):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    loop = Messages(memory, provider.url)
    loop.talk = here = Host(memory).conversation("chat", remember=remember)
    loop("Hello.")
    with Memory(folder, single_user=True) as other:
        loop.talk = Host(other).conversation("chat", remember=False)
        loop("How are my tomatoes?")
    loop.talk = here
    loop("Thanks.")
    loop("Bye.")
    assert [sent.count("reasoning") for sent in provider.sent[-2:]] == [1, 2]


def test_reasoning_before_the_first_change_is_kept(memory, provider):
    memory.log("old", [{"role": "user", "content": THERAPY}])
    loop = Messages(memory, provider.url)
    loop("Hello.")
    loop("What do I do in Kreuzberg?")
    assert "therapist" in provider.sent[-1].text
    memory.erase_session("old")
    loop("Thanks.")
    assert "therapist" not in provider.sent[-1].text
    assert provider.sent[-1].messages[:3] == provider.sent[-2].messages[:3]
    assert provider.sent[-1].count("reasoning") == 1


def test_a_store_that_fails_for_a_turn_changes_no_prefix(memory, folder, provider):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    memory.save("Keeps bees.")
    loop = Messages(memory, provider.url)
    loop("How are my tomatoes?")
    aside = folder.rename(folder.with_name("aside"))
    folder.write_text("A file is in the way.")
    loop("Thanks.")
    folder.unlink()
    aside.rename(folder)
    loop("Bye.")
    assert_only_grows(provider.sent)
    assert len(memory.messages("chat")) == 6


def test_a_compaction_brings_a_fresh_profile_and_drops_earlier_reasoning(memory, provider):
    summariser = FakeListChatModel(responses=["The gist."])
    summary = SummarizationMiddleware(summariser, trigger=("messages", 7), keep=("messages", 3))
    loop = langchain(chat_anthropic, memory, provider.url, after=[summary])
    for n in range(5):
        memory.save(f"Owns hive {n}.")
        loop(f"Question {n}?")
    compacted = provider.sent[3]
    assert "The gist." in compacted.text and "hive 3" in compacted.system
    assert compacted.count("reasoning") == compacted.text.count("<memory-update>") == 0
    assert_only_grows(provider.sent[3:])


def test_a_request_only_grows_through_an_interrupt(memory, provider):
    review = HumanInTheLoopMiddleware({"memory": True})
    loop = langchain(chat_anthropic, memory, provider.url, after=[review])
    provider.script.append(save("Is vegetarian.", "I am vegetarian"))
    assert "__interrupt__" in loop("I am vegetarian.")
    memory.save("Keeps bees.")
    loop(Command(resume={"decisions": [{"type": "approve"}]}))
    loop("Thanks.")
    assert_only_grows(provider.sent)
    assert provider.sent[1].text.count("Keeps bees.") == provider.sent[1].text.count("New:") == 1


@pytest.mark.parametrize("place", ["before", "after"])
def test_anthropics_own_memory_tool_works_beside_ours(memory, provider, place):
    loop = langchain(
        chat_anthropic, memory, provider.url, **{place: [StateClaudeMemoryMiddleware()]}
    )
    provider.script += [
        call("citemem_memory", action="save", content="Is vegetarian.", quote="I am vegetarian"),
        call("memory", command="create", path="/memories/diet", file_text="No meat."),
    ]
    with pytest.warns(UserWarning, match="Another tool is named memory.*tool_prefix"):
        state = loop("I am vegetarian.")
    assert "/memories/diet" in state["memory_files"]
    assert [fact.text for fact in memory.entries()] == ["Is vegetarian."]
    assert "`citemem_memory`" in provider.sent[0].system
    assert [m.name for m in memory.messages("chat") if m.role == "tool"] == ["memory"]


def test_the_tools_pass_strict_mode_when_langchain_switches_it_on(memory, provider):
    provider.script.append('{"city": "Cork"}')
    loop = langchain(chat_openai, memory, provider.url, response_format=ProviderStrategy(Place))
    assert loop("Where?")["structured_response"] == Place(city="Cork")
    assert provider.sent[0].tools["memory"]["additionalProperties"] is False


# LangChain warns when it dumps a streamed reply that the client has parsed.
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
@pytest.mark.parametrize("include_raw", [False, True])
@pytest.mark.parametrize("how", ["invoke", "stream"])
def test_a_graphs_structured_answer_has_memory_and_is_logged(
    memory, provider, method, include_raw, how
):
    memory.save("Keeps bees.")
    provider.script.append('{"city":"Cork"}' if "json" in method else call("Place", city="Cork"))
    model = MemoryModel(chat_openai(provider.url, use_responses_api=False), memory)
    structured = model.with_structured_output(Place, method=method, include_raw=include_raw)
    reply = getattr(structured, how)("Where?", {"configurable": {"thread_id": "chat"}})
    assert repr(Place(city="Cork")) in repr(list(reply) if how == "stream" else reply)
    assert "Keeps bees." in provider.sent[0].system
    assert [m.text for m in memory.messages("chat")] == ["Where?", '{"city":"Cork"}']
