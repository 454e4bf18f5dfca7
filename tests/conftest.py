import pytest
from hypothesis import HealthCheck, settings

from citemem import Memory

pytest_plugins = ["tests.postgres.server"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_store(tmp_path, monkeypatch):
    monkeypatch.setenv("CITEMEM_HOME", str(tmp_path / "default-home"))


@pytest.fixture
def folder(tmp_path):
    """Where a file store can be made."""
    return tmp_path / "store"


@pytest.fixture(params=["files", "postgres"])
def home(request, folder):
    """An empty store of each kind, as `Memory` takes it."""
    return str(folder) if request.param == "files" else request.getfixturevalue("postgres_url")


@pytest.fixture
def memory(home):
    with Memory(home, single_user=True) as opened:
        yield opened
