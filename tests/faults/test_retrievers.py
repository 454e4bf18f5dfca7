"""A user's retriever runs inside a read. Its faults and its slowness are its own."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from citemem import Memory
from tests.talk import texts, user


class Retriever:
    def __init__(self, search):
        self.search = search


@pytest.mark.parametrize(
    "error",
    [
        ConnectionError("no route"),
        PermissionError("no access"),
        sqlite3.OperationalError("no such table: mine"),
        psycopg.OperationalError("my own server"),
        psycopg.errors.DeadlockDetected("my own deadlock"),
        KeyError("mine"),
    ],
)
def test_a_retriever_that_raises_gets_its_own_error_once(home, error, caplog):
    calls = []

    def fail(query, reader):
        calls.append(reader.entries(["fact"]))
        raise error

    with Memory(home, retriever=Retriever(fail)) as memory:
        memory.save("Likes tea.")
        with pytest.raises(type(error)) as caught:
            memory.search("tea")
    assert caught.value is error and len(calls) == 1 and not caplog.text


@pytest.mark.parametrize("stored", [True, False])
def test_slow_retrievers_hold_up_no_writer(home, stored):
    inside, release, calls = threading.Semaphore(0), threading.Event(), []

    def wait(query, reader):
        calls.append(reader.messages("s"))
        inside.release()
        assert release.wait(20)
        return []

    with Memory(home, retriever=Retriever(wait)) as memory, ThreadPoolExecutor(12) as threads:
        if stored:
            memory.log("s", [user("First")])
        searches = [threads.submit(memory.search, "tea") for _ in range(12)]
        for _ in range(8):
            assert inside.acquire(timeout=20)
        memory.log("s", [user("Second")])
        memory.update(memory.save("Likes tea.").id, text="Likes rain.")
        assert not any(search.done() for search in searches)
        release.set()
        assert [search.result() for search in searches] == [[]] * 12
        assert texts(memory.messages("s"))[-1] == "Second"
    assert len(calls) == 12 or not stored


def test_a_retriever_can_itself_read_memory(home):
    with Memory(home, retriever=Retriever(lambda query, reader: memory.entries())) as memory:
        memory.save("Likes tea.")
        assert texts(memory.search("anything")) == ["Likes tea."]
