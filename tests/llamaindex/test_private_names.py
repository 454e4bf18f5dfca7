"""The adapter relies on these private names of LlamaIndex. If one goes, its test says which."""

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory as ShortTermMemory
from workflows import Context

from citemem.testing import call
from tests.llamaindex.scripted import agent


@pytest.mark.parametrize("name", ["_estimate_token_count", "_insert_memory_content"])
def test_memory_still_has_the_method_that_cited_memory_overrides(name):
    assert callable(getattr(ShortTermMemory, name))


async def test_a_steps_context_still_names_its_agent_as_face_dot_workflow():
    found = []

    async def look() -> str:
        """Looks at the context."""
        found.append(Context.get_step_context()._face._workflow)
        return "Seen."

    running = agent(FunctionAgent, call("look"), tools=[look])
    await running.run("Look.")
    assert found == [running]
