"""The pytest plugin that runs each test of the suite on each driver and store.

Choose with `-k`, as in `-k "langchain and files"`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from citemem.testing.driver import FEATURES, Driver

pytest.register_assert_rewrite("citemem.testing.suite")


class Hooks:
    """What a `conftest.py` supplies."""

    @pytest.hookspec(firstresult=True)
    def pytest_citemem_drivers(self) -> Sequence[type[Driver]] | None:
        """The hosts to test."""

    @pytest.hookspec(firstresult=True)
    def pytest_citemem_postgres_fixture(self) -> str | None:
        """The name of a fixture that gives the URL of an empty store. Without it, only files."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "needs(*features): what a host must be able to do")
    config.addinivalue_line("markers", "calls(*methods): optional ones that a driver must have")
    config.addinivalue_line("markers", "files_only: the test touches the store's files")
    config.addinivalue_line("markers", "every_store: slow hosts run it on PostgreSQL too")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "driver" not in metafunc.fixturenames:
        return
    test, hooks = metafunc.definition, metafunc.config.hook
    needs = {feature for mark in test.iter_markers("needs") for feature in mark.args}
    if unknown := needs - FEATURES.keys():
        raise pytest.UsageError(f"{test.name} needs unknown features: {sorted(unknown)}")
    if not (drivers := hooks.pytest_citemem_drivers()):
        raise pytest.UsageError("Return your drivers from pytest_citemem_drivers in conftest.py.")
    on_postgres = hooks.pytest_citemem_postgres_fixture() and not test.get_closest_marker(
        "files_only"
    )
    calls = [method for mark in test.iter_markers("calls") for method in mark.args]
    cases = []
    for driver in drivers:
        lacks_call = any(getattr(driver, method) is getattr(Driver, method) for method in calls)
        if lacks_call or not needs.isdisjoint(driver.cannot):
            continue
        name = re.sub(r"\W+", "_", driver.title.lower()).strip("_")
        cases.append(pytest.param(driver, "files", id=f"{name}-files"))
        worth_the_time = not driver.slow or test.get_closest_marker("every_store")
        if on_postgres and worth_the_time and "postgres" not in driver.cannot:
            cases.append(pytest.param(driver, "postgres", id=f"{name}-postgres"))
    metafunc.parametrize(("driver", "store_kind"), cases)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """Where a file store can be made."""
    return tmp_path / "store"


@pytest.fixture
def start(
    request: pytest.FixtureRequest, driver: type[Driver], store_kind: str, folder: Path
) -> Iterator[Callable[..., Driver]]:
    """Starts the host with these options. Its `memory(...)` looks at the store from outside."""
    home = str(folder)
    if store_kind == "postgres":
        home = request.getfixturevalue(request.config.hook.pytest_citemem_postgres_fixture())
    with ExitStack() as stack:

        def started(**options: Any) -> Driver:
            (scratch := folder.with_name("host")).mkdir()
            host = driver(home, scratch, **options)
            stack.enter_context(host.opened)
            stack.callback(host.close)
            return host

        yield started


@pytest.fixture
def host(start: Callable[..., Driver]) -> Driver:
    return start()
