import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent

from citemem import Memory


@pytest.fixture
def memory(folder):
    """The contract suite covers the other stores."""
    with Memory(folder, single_user=True) as opened:
        yield opened


@pytest.fixture(params=[FunctionAgent, ReActAgent], ids=["function", "react"])
def kind(request):
    return request.param
