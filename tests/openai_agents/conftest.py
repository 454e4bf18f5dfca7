import pytest
from agents import SQLiteSession

from citemem import Memory
from citemem_openai_agents import MemoryRunner


@pytest.fixture
def memory(folder):
    with Memory(folder) as opened:
        yield opened


@pytest.fixture
def ada(memory):
    return memory.scoped(user="ada")


@pytest.fixture
def runner(memory):
    return MemoryRunner(memory)


@pytest.fixture
def as_ada():
    session = SQLiteSession("a")
    yield {"user_id": "ada", "session": session}
    session.close()
