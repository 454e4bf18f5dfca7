import pytest
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
    SimpleChatEngine,
)
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode

from citemem import Memory
from citemem_llamaindex import CitedMemory
from tests.llamaindex.scripted import Model, transcript

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class Manual(BaseRetriever):
    def _retrieve(self, query):
        return [NodeWithScore(node=TextNode(text="The manual says to water daily."))]


def condense_question(**options):
    query_engine = RetrieverQueryEngine.from_args(Manual(), llm=options["llm"], streaming=True)
    return CondenseQuestionChatEngine.from_defaults(query_engine, **options)


ENGINES = {
    "simple": SimpleChatEngine.from_defaults,
    "context": lambda **options: ContextChatEngine.from_defaults(Manual(), **options),
    "condense_plus": lambda **options: CondensePlusContextChatEngine.from_defaults(
        Manual(), skip_condense=True, **options
    ),
}


@pytest.fixture(params=ENGINES)
def engine(request):
    return ENGINES[request.param]


async def ask(chat, how, text, **options):
    if how == "chat":
        return str(chat.chat(text, **options))
    if how == "achat":
        return str(await chat.achat(text, **options))
    if how == "stream_chat":
        return "".join(chat.stream_chat(text, **options).response_gen)
    response = await chat.astream_chat(text, **options)
    return "".join([piece async for piece in response.async_response_gen()])


@pytest.mark.parametrize("how", ["chat", "achat", "stream_chat", "astream_chat"])
async def test_an_engine_is_given_memory_and_its_turns_are_logged(memory, engine, how):
    memory.save("Keeps bees.")
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    model = Model("Hi.", "Poorly.")
    chat = engine(llm=model, memory=CitedMemory(memory, session_id="a"))
    assert await ask(chat, how, "Hello.") == "Hi."
    assert await ask(chat, how, "How are my tomatoes?") == "Poorly."

    first, second = model.script.requests
    assert first.system == second.system
    assert second.system.count("Keeps bees.") == 1
    assert "blight" not in first.text
    assert second.text.index("Hi.") < second.text.index("blight") < second.text.index("How are")
    said = ["Hello.", "Hi.", "How are my tomatoes?", "Poorly."]
    assert [text for _, text in transcript(memory)] == said
    assert [message.content for message in chat.chat_history] == said


@pytest.mark.parametrize("method", ["system", "user"])
def test_template_braces_in_memory_reach_the_model_unchanged(memory, engine, method):
    text = "Signs mail with {{.Nick}}, {query_str} and {context_str}"
    memory.save(text)
    memory.log("old", [{"role": "user", "content": text}])
    engine(llm=(model := Model()), memory=CitedMemory(memory, insert_method=method)).chat(
        "My mail?"
    )
    assert model.script.requests[0].text.count(text) == 2


def test_a_history_passed_with_each_call_is_logged_once(memory, engine):
    history = []
    for _ in range(3):
        chat = engine(llm=Model(), memory=CitedMemory(memory, session_id="a"))
        chat.chat("yes", chat_history=history)
        history += [ChatMessage("yes"), ChatMessage("ok", role="assistant")]
    assert transcript(memory) == [("user", "yes"), ("assistant", "ok")] * 3


def test_a_reset_empties_the_window_and_keeps_what_is_remembered(memory, engine):
    chat = engine(llm=(model := Model()), memory=CitedMemory(memory, session_id="a"))
    chat.chat("My sister Noor studies pottery in Chengdu.")
    chat.reset()
    assert chat.chat_history == []
    chat.chat("Where does Noor study pottery?")
    assert "Chengdu" in model.script.requests[-1].text.partition("<memory-recall>")[2]


@pytest.mark.parametrize("how", ["chat", "stream_chat"])
async def test_the_question_is_condensed_with_memory(memory, how):
    memory.log("old", [{"role": "user", "content": "My tomatoes have blight."}])
    model = Model("How is blight treated?", "Prune.")
    chat = condense_question(llm=model, memory=CitedMemory(memory, session_id="a"))
    assert await ask(chat, how, "How do I treat my tomatoes?") == "Prune."
    assert "have blight" in model.script.requests[0].text
    assert transcript(memory) == [("user", "How do I treat my tomatoes?"), ("assistant", "Prune.")]


def test_with_no_tools_the_guidance_names_none(folder):
    with Memory(folder, single_user=True, tools=[]) as memory:
        SimpleChatEngine.from_defaults(llm=(model := Model()), memory=CitedMemory(memory)).chat(
            "Hi"
        )
    assert "long-term memory" in model.script.requests[0].system
    assert "`memory" not in model.script.requests[0].system
