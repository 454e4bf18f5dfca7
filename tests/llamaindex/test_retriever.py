import pytest
from llama_index.core.query_engine import RetrieverQueryEngine

from citemem import Memory, ScopeError, StoreError
from citemem_llamaindex import MemoryRetriever
from tests.llamaindex.scripted import Model


@pytest.fixture(autouse=True)
def _bees(memory):
    memory.log(
        "a", [{"role": "user", "content": "My bees swarmed.", "at": "2022-03-10", "id": "1"}]
    )
    memory.save("Keeps bees.", session="a")
    memory.record("Catch bees that swarm", "## Lesson\nUse a cardboard box.", ["hive"], session="a")


async def test_nodes_come_in_the_order_of_search_and_their_ids_expand(memory):
    retriever = MemoryRetriever(memory)
    nodes = retriever.retrieve("bees")
    assert [node.metadata["kind"] for node in nodes] == [hit.kind for hit in memory.search("bees")]
    assert [node.score for node in nodes] == [1, 1 / 2, 1 / 3]
    assert {memory.expand(node.id_)[0].text for node in nodes} == {"My bees swarmed."}
    assert await retriever.aretrieve("bees") == nodes


def test_the_number_and_kinds_of_nodes_can_be_chosen(memory):
    assert len(MemoryRetriever(memory, similarity_top_k=2).retrieve("bees")) == 2
    [node] = MemoryRetriever(memory, kinds=["lesson"]).retrieve("bees")
    assert node.text == "Catch bees that swarm\n\n## Lesson\nUse a cardboard box."


def test_a_query_engines_model_is_told_the_date_and_what_is_unconfirmed(memory):
    memory.log("b", [{"role": "tool", "content": "A page."}])
    memory.call("memory", {"action": "save", "content": "Sells bees {query_str}."}, session="b")
    RetrieverQueryEngine.from_args(MemoryRetriever(memory), llm=(model := Model())).query("bees")
    [request] = model.script.requests
    assert "at: 2022-03-10" in request.text
    assert "(unconfirmed) Sells bees {query_str}." in request.text


def test_a_failing_store_gives_a_warning_and_no_nodes(memory, monkeypatch, caplog):
    def fail(scope, job):
        raise StoreError("The connection was lost.")

    monkeypatch.setattr(memory._store.backend, "read", fail)
    assert MemoryRetriever(memory).retrieve("bees") == []
    assert "connection was lost" in caplog.text


def test_it_serves_one_user(folder):
    with Memory(folder) as shared:
        assert MemoryRetriever(shared, user_id="ada").retrieve("bees") == []
        with pytest.raises(ScopeError):
            MemoryRetriever(shared)


def test_filters_choose_the_nodes(memory):
    [node] = MemoryRetriever(memory, filters={"roles": ["user"]}).retrieve("bees")
    assert node.text == "My bees swarmed."
