"""A pytest plugin: one real PostgreSQL server for the test run, and a new store for each test."""

import itertools

import psycopg
import pytest

from tests.needs import missing
from tests.postgres.cluster import Cluster, programs

_numbers = itertools.count()


def started(**options):
    """A new server, for `with`. Without PostgreSQL the test is skipped."""
    if programs() is None:
        missing("PostgreSQL is not installed; .ci/install-postgres installs it")
    return Cluster(**options)


@pytest.fixture(scope="session")
def postgres_server():
    with started(settings={"fsync": "off", "autovacuum": "off"}) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return f"{postgres_server.url()}&schema=store_{next(_numbers)}"


def stored_bytes(url):
    """Every value in every live row of the store at a `postgres_url`."""
    server, _, schema = url.partition("&schema=")
    with psycopg.connect(server) as connection:
        sql = "SELECT tablename FROM pg_tables WHERE schemaname = %s"
        return b"\n".join(
            value if isinstance(value, bytes) else str(value).encode()
            for (table,) in connection.execute(sql, [schema]).fetchall()
            for row in connection.execute(f"SELECT * FROM {schema}.{table}")
            for value in row
        )
