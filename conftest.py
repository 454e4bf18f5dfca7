"""Here, since the contract suite lies in the package and not under tests/."""

import pytest

pytest_plugins = ["citemem.testing.plugin", "tests.postgres.server"]


def pytest_citemem_drivers():
    from tests.contract.drivers import drivers

    return drivers()


def pytest_citemem_postgres_fixture():
    return "postgres_url"


@pytest.fixture(autouse=True)
def _no_real_store(tmp_path, monkeypatch):
    monkeypatch.setenv("CITEMEM_HOME", str(tmp_path / "default-home"))
