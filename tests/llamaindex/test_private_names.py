"""The adapter relies on these private names of LlamaIndex. If one goes, its test says which."""

import pytest
from llama_index.core.memory import Memory as ShortTermMemory


@pytest.mark.parametrize("name", ["_estimate_token_count", "_insert_memory_content"])
def test_memory_still_has_the_method_that_cited_memory_overrides(name):
    assert callable(getattr(ShortTermMemory, name))
