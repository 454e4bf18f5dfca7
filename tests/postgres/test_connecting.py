import logging
import socket
import subprocess
import sys
import traceback

import psycopg
import pytest

from citemem import Memory
from citemem.errors import InvalidInput, StoreError
from citemem.stores.postgres import pool
from tests.postgres.server import started

SECRET = "hunter"


def shown(error):
    """All that a traceback or an error tracker gets from an exception and its chain."""
    parts = traceback.format_exception(error)
    while error:
        parts += [repr(error), repr(vars(error)), repr(getattr(error, "pgconn", ""))]
        assert not hasattr(error, "pgconn")
        error = error.__cause__ or error.__context__
    return "".join(parts)


@pytest.fixture
def port():
    """A local socket that refuses connections until it is told to listen."""
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield own


@pytest.mark.parametrize("form", ["app:{0}@{1}/db", "app@{1}/db?password={0}"])
def test_a_refused_connection_names_the_server_and_not_the_password(port, form, caplog):
    caplog.set_level(logging.DEBUG)
    place = "{}:{}".format(*port.getsockname())
    memory = Memory("postgresql://" + form.format(SECRET, place), user="ada")
    with pytest.raises(StoreError, match=f"PostgreSQL at {place} failed.*refused") as caught:
        memory.search("tea")
    reply = memory.call("memory", {"action": "list"})
    assert reply.startswith("Error:")
    assert SECRET not in shown(caught.value) + caplog.text + reply + repr(memory._store)


def test_a_server_that_never_answers_times_out(port, monkeypatch):
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "2")
    port.listen()
    memory = Memory("postgresql://app@{}:{}/db".format(*port.getsockname()), user="ada")
    with pytest.raises(StoreError, match="timeout"):
        memory.save("Likes tea.")


@pytest.mark.parametrize(
    "rest",
    [
        "app:x@{0}@/db",
        "app:x/{0}@/db",
        "app:{0}/x@/db",
        "app:{0}%zz@/db",
        "app:{0}%ff@/db",
        "app:{0}\0@/db",
        "app:{0}",
        "app:{0}@[::1/db",
        "app:{0}@/db?colour=blue",
    ],
)
def test_a_url_that_cannot_be_read_is_refused_without_being_quoted(rest):
    with pytest.raises(InvalidInput, match="%40") as caught:
        Memory("postgresql://" + rest.format(SECRET))
    assert SECRET not in shown(caught.value)


@pytest.mark.parametrize("name", ["", "a-b", 'a";b', "1a", "a" * 64])
def test_a_schema_must_be_a_plain_name(name):
    with pytest.raises(InvalidInput, match="schema"):
        Memory(f"postgresql:///db?schema={name}")


def test_a_password_opens_the_store_and_a_wrong_one_is_not_shown(caplog):
    caplog.set_level(logging.DEBUG)
    with started() as server:
        with psycopg.connect(server.url(), autocommit=True) as admin:
            admin.execute(f"ALTER ROLE postgres PASSWORD '{SECRET}@/'")
        server.stop()
        (server.data / "pg_hba.conf").write_text("local all all password\n")
        server.start()
        with Memory(server.url(user=f"postgres:{SECRET}%40%2F"), user="ada") as memory:
            assert memory.get(memory.save("Likes tea.").id).text == "Likes tea."
        with pytest.raises(StoreError, match="password authentication failed") as caught:
            Memory(server.url(user=f"postgres:{SECRET}2"), user="ada").entries()
    assert SECRET not in shown(caught.value) + caplog.text


def test_calls_fail_while_the_server_is_down_and_work_once_it_is_back(monkeypatch):
    monkeypatch.setattr(pool, "RESTART_SECONDS", 0.3)
    with started() as server, Memory(server.url(), user="ada") as memory:
        memory.save("Likes tea.")
        server.stop()
        for _ in range(2):
            with pytest.raises(StoreError, match="PostgreSQL at"):
                memory.save("Likes coffee.")
        server.start()
        assert [fact.text for fact in memory.entries()] == ["Likes tea."]


def test_a_connection_that_the_server_dropped_is_replaced(ada, sql):
    ada.save("Likes tea.")
    sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE application_name = 'citemem'"
    )
    assert len(ada.search("tea")) == 1


def test_a_closed_store_opens_again(ada):
    ada.save("Likes tea.")
    ada.close()
    assert len(ada.entries()) == 1


def test_a_program_that_never_closes_its_store_ends_quietly(postgres_url):
    script = "import sys, citemem; m = citemem.Memory(sys.argv[1]); m.save('Likes tea.')"
    done = subprocess.run([sys.executable, "-c", script, postgres_url], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_search_makes_few_round_trips(relay, schema):
    with Memory(f"{relay.url}&schema={schema}", user="ada") as memory:
        memory.log("chat", [{"role": "user", "content": f"Green tea, cup {n}"} for n in range(200)])
        for _ in range(pool.MOST_CONNECTIONS):  # a connection first prepares its statements
            before = relay.trips
            assert len(memory.search("green tea")) == 10
        assert relay.trips - before <= 8
