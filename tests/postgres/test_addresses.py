"""How people write a PostgreSQL address, and a server that stops being the primary."""

from pathlib import Path

import psycopg
import pytest

from citemem import InvalidInput, Memory
from tests.postgres.server import started
from tests.postgres.test_connecting import SECRET, shown
from tests.talk import texts


@pytest.fixture(autouse=True)
def _no_folder_is_made(tmp_path, monkeypatch):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    yield
    assert [path for path in here.iterdir() if any(path.iterdir())] == []


@pytest.mark.parametrize(
    "form",
    [
        "host={host} user=postgres password=x schema={schema}",
        " user = postgres  schema='{schema}' password='a schema=b\\' c' host='{host}'\n",
        "postgresql+psycopg://postgres@/postgres?host={host}&schema={schema}",
        "postgres+asyncpg://postgres@/postgres?schema={schema}&host={host}",
        " PostgreSQL://postgres@/postgres?host={host}&schema={schema}",
    ],
)
def test_each_form_opens_the_same_store(postgres_server, postgres_url, form):
    address = form.format(host=postgres_server.folder, schema=postgres_url.rpartition("=")[2])
    with Memory(address) as memory, Memory(postgres_url) as same:
        memory.save("Likes tea.")
        assert texts(same.entries()) == ["Likes tea."]


@pytest.mark.parametrize(
    "address",
    [
        f"Host=db;Username=app;Password={SECRET}",
        f"host=db;password={SECRET}",
        f"host=db password='{SECRET}",
        f"host=db password=two {SECRET}",
        f"host=db colour=blue password={SECRET}",
        f"jdbc:postgresql://db/app?password={SECRET}",
        Path(f"postgresql://app:{SECRET}@db/app"),
    ],
)
def test_one_that_cannot_be_read_is_refused_without_its_password(address):
    with pytest.raises(InvalidInput) as caught:
        Memory(address)
    assert SECRET not in shown(caught.value)


def test_a_folder_that_reads_as_an_address_must_be_named_as_a_folder():
    Path("host=db").mkdir()
    with pytest.raises(InvalidInput, match=r"Put \./ before it"):
        Memory("host=db")
    assert Memory("./host=db").entries() == Memory("user=ada").entries() == []


def test_connections_that_a_failover_left_read_only_are_replaced():
    with (
        started() as server,
        psycopg.connect(server.url(), autocommit=True) as admin,
        Memory(server.url(), user="ada") as memory,
    ):
        memory.save("Likes tea.")
        memory.close()
        admin.execute("ALTER DATABASE postgres SET default_transaction_read_only = on")
        assert len(memory.entries()) == 1
        admin.execute("ALTER DATABASE postgres RESET default_transaction_read_only")
        memory.save("Likes rain.")
        assert len(memory.entries()) == 2
