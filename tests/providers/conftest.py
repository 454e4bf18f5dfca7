import pytest

from citemem import Memory
from tests.providers.mock import Provider


@pytest.fixture
def provider(monkeypatch):
    # LlamaIndex calls this as a TypedDict, which newer versions of the client made a union.
    monkeypatch.setattr("llama_index.llms.anthropic.utils.MessageParam", dict)
    with Provider() as server:
        yield server
        server.shutdown()


@pytest.fixture
def memory(folder):
    """The contract suite covers the other stores."""
    with Memory(folder, single_user=True) as opened:
        yield opened
