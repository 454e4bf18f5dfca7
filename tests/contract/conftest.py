"""Runs each test on each driver and store. Choose with `-k`, as in `-k "langchain and files"`."""

import re
from contextlib import ExitStack

import pytest

from tests.contract.driver import FEATURES, drivers


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*features): what a host must be able to do")
    config.addinivalue_line("markers", "files_only: the test touches the store's files")
    config.addinivalue_line("markers", "every_store: slow hosts run it on PostgreSQL too")


def pytest_generate_tests(metafunc):
    if "driver" not in metafunc.fixturenames:
        return
    test = metafunc.definition
    needs = [feature for mark in test.iter_markers("needs") for feature in mark.args]
    assert set(needs) <= set(FEATURES)
    cases, served = [], metafunc.config.pluginmanager.has_plugin("tests.postgres.server")
    for driver in drivers():
        quick = not driver.slow or test.get_closest_marker("every_store")
        both = served and quick and not test.get_closest_marker("files_only")
        if any(feature in driver.cannot for feature in needs):
            continue
        name = re.sub(r"\W+", "_", driver.title.lower()).strip("_")
        stores = ["files", "postgres"] if both and "postgres" not in driver.cannot else ["files"]
        cases += [pytest.param(driver, store, id=f"{name}-{store}") for store in stores]
    metafunc.parametrize(("driver", "store"), cases)


@pytest.fixture
def home(request, store, folder):
    return str(folder) if store == "files" else request.getfixturevalue("postgres_url")


@pytest.fixture
def start(driver, home, tmp_path):
    """Starts the host with these options. Its `memory(...)` looks at the store from outside."""
    with ExitStack() as stack:

        def started(**options):
            (scratch := tmp_path / "host").mkdir()
            host = driver(home, scratch, **options)
            stack.callback(host.close)
            host.memory = lambda **scope: stack.enter_context(host.open(**scope))
            return host

        yield started


@pytest.fixture
def host(start):
    return start()
