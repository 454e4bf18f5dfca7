import psycopg
import pytest

from citemem import Memory
from tests.postgres.relay import Relay


@pytest.fixture
def ada(postgres_url):
    with Memory(postgres_url, user="ada") as memory:
        yield memory


@pytest.fixture
def schema(postgres_url):
    return postgres_url.rpartition("schema=")[2]


@pytest.fixture
def sql(postgres_server, schema):
    """Runs a statement as the superuser, in the store's schema."""
    with psycopg.connect(postgres_server.url(), autocommit=True) as connection:
        connection.execute(f"SET search_path = {schema}")

        def run(statement):
            cursor = connection.execute(statement)
            return None if cursor.description is None else cursor.fetchall()

        yield run


@pytest.fixture
def relay(postgres_server):
    with Relay(postgres_server) as opened:
        yield opened
