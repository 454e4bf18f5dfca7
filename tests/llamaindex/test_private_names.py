"""The adapter relies on one private name of LlamaIndex. If it goes, this test says so."""

from llama_index.core.memory import Memory as ShortTermMemory


def test_memory_still_has_the_method_that_cited_memory_overrides():
    assert callable(ShortTermMemory._insert_memory_content)
