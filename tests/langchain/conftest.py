import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from citemem import Memory
from citemem.testing import Script
from citemem_langchain import MemoryMiddleware
from tests.contract.drivers.langchain import ScriptedModel


@pytest.fixture
def memory(folder):
    """The contract suite covers the other stores."""
    with Memory(folder, single_user=True) as opened:
        yield opened


@pytest.fixture
def shared(folder):
    """A store for many users, where a run must name one."""
    with Memory(folder) as opened:
        yield opened


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def build(model, memory):
    """Makes an agent whose model will give these replies."""

    def agent(*script, middleware=None, tools=(), saved=False, **options):
        model.script = Script(script)
        return create_agent(
            model,
            [model.fetch_tool(), *tools],
            middleware=[MemoryMiddleware(memory)] if middleware is None else middleware,
            checkpointer=InMemorySaver() if saved else None,
            **options,
        )

    return agent
