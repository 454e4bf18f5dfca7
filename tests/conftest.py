import pytest
from hypothesis import HealthCheck, settings

from citemem import InvalidInput, Memory
from tests.needs import MODEL, missing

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


@pytest.fixture(scope="session")
def model_folder():
    from citemem.search.semantic.onnx import downloaded

    try:
        return downloaded(MODEL)
    except InvalidInput as error:
        missing(str(error))
