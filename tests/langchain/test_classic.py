"""`CitedMemory` in classic chains."""

import json

import pytest
from langchain_classic.chains import ConversationChain, LLMChain
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate

from citemem import InvalidInput, ScopeError
from citemem_langchain import CitedMemory
from tests.langchain.turns import said

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def ask(model):
    """Runs a turn of a chain, and returns the prompt that the model was sent."""

    def turn(cited, text):
        ConversationChain(llm=model, memory=cited).invoke(text)
        return model.sent[0].text

    return turn


def test_a_chain_gets_the_profile_recall_and_its_own_history_and_logs_only_what_was_said(
    ask, memory
):
    memory.save("Signs mail with {query_str}.")
    ask(CitedMemory(memory, "a"), "Noor studies pottery in Chengdu.")
    cited = CitedMemory(memory, "b")
    prompt = ask(cited, "Where does Noor study pottery?")
    assert "Signs mail with {query_str}." in prompt
    assert "Chengdu" in prompt
    assert "Human: Where does Noor study pottery?\nAI: ok" in ask(CitedMemory(memory, "b"), "yes")
    assert [m.text for m in memory.messages("b")][::2] == ["Where does Noor study pottery?", "yes"]


def test_what_has_left_the_window_is_recalled(ask, memory):
    cited = CitedMemory(memory, window=2)
    ask(cited, "Noor studies pottery in Chengdu.")
    ask(cited, "Thanks.")
    assert "Chengdu" not in ask(cited, "Define entropy.")
    assert "Chengdu" in ask(cited, "Where does Noor study pottery?")


def test_clear_empties_the_window_and_erases_nothing(ask, memory):
    cited = CitedMemory(memory)
    ask(cited, "I keep bees.")
    cited.clear()
    assert "bees" not in ask(cited, "Hello.")
    assert said(memory)[0] == "I keep bees."


def test_a_forgotten_turn_leaves_the_window(ask, memory):
    cited = CitedMemory(memory, "a")
    ask(cited, "I keep bees.")
    memory.forget(memory.save("Keeps bees.", session="a").id)
    assert "bees" not in ask(cited, "Hello.")


def test_an_unremembered_chain_still_has_its_history(ask, memory):
    cited = CitedMemory(memory, remember=False)
    ask(cited, "I am ill.")
    assert "Human: I am ill." in ask(cited, "Hello.")
    assert said(memory) == []


def test_it_must_know_whose_memory_it_is(ask, shared):
    with pytest.raises(ScopeError):
        CitedMemory(shared)
    ask(CitedMemory(shared, "a", user_id="ada"), "I keep bees.")
    assert "bees" not in ask(CitedMemory(shared, "a", user_id="bob"), "Hello.")
    assert said(shared.scoped(user="ada")) == ["I keep bees.", "ok"]


async def test_a_chat_prompt_gets_messages(memory, model):
    memory.save("Keeps bees.")
    prompt = ChatPromptTemplate([MessagesPlaceholder("past"), ("human", "{question}")])
    cited = CitedMemory(memory, memory_key="past", return_messages=True)
    for text in ["Hello.", "Again."]:
        await LLMChain(llm=model, prompt=prompt, memory=cited).ainvoke({"question": text})
    assert [message.type for message in model.sent] == ["system", "human", "ai", "human"]
    assert "Keeps bees." in model.sent[0].text


def test_among_several_inputs_the_users_must_be_named(memory, model):
    def run(**keys):
        prompt = PromptTemplate.from_template("{history} {page} {words}")
        chain = LLMChain(llm=model, prompt=prompt, memory=CitedMemory(memory, **keys))
        chain.invoke({"page": "A long page.", "words": "Summarise it."})

    with pytest.raises(InvalidInput, match="input_key to one of: page, words"):
        run()
    run(input_key="words")
    assert said(memory) == ["Summarise it.", "ok"]


def test_a_chain_is_distilled_in_the_background(ask, memory):
    entry = {"action": "add", "name": "bees", "type": "user", "summary": "Keeps bees."}
    reply = json.dumps({"entries": [{**entry, "quote": "I keep bees at home"}]})
    cited = CitedMemory(memory, distill_with=lambda prompt: reply)
    ask(cited, "I keep bees at home.")
    cited.flush()
    assert "bees — Keeps bees." in ask(CitedMemory(memory), "Hello.")
