import pytest

from tests.dsh.harness import QUIET_CONFIG, Dsh
from tests.dsh.mock_model import MockModel


@pytest.fixture(scope="session")
def mock_server():
    model = MockModel()
    yield model
    model.close()


@pytest.fixture
def model(mock_server):
    mock_server.reset()
    return mock_server


@pytest.fixture
def make(tmp_path, model):
    """Makes a DSH of the test's own. All that one test makes share a home."""
    made = []

    def make(*arguments, **options):
        made.append(Dsh(tmp_path, model, *arguments, **options))
        return made[-1]

    yield make
    for dsh in made:
        dsh.close()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, mock_server):
    dsh = Dsh(tmp_path_factory.mktemp("dsh"), mock_server, config=QUIET_CONFIG)
    yield dsh.start()
    dsh.close()


@pytest.fixture
def dsh(shared, model):
    """One process and one store for the whole module, so each test needs words of its own."""
    return shared
