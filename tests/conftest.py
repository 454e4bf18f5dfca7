import pytest
from hypothesis import HealthCheck, settings

from citemem import Memory

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=["files", "postgres"])
def home(request, folder):
    """An empty store of each kind, as `Memory` takes it."""
    return str(folder) if request.param == "files" else request.getfixturevalue("postgres_url")


@pytest.fixture
def memory(home):
    with Memory(home, single_user=True) as opened:
        yield opened
