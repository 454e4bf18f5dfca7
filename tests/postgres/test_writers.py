import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from citemem import Erased, Memory
from citemem.errors import StoreError
from tests.postgres.server import started
from tests.postgres.workers import outputs, workers

HELLO = [{"role": "user", "content": "Hello"}]


def test_processes_share_lesson_ids_and_never_duplicate_a_fact(ada, postgres_url):
    script = """
        for n in range(10):
            memory.save(f"Shared fact {n}")
            print(memory.record(f"Lesson {n} of {number}", "Body", ["ci"]).id)
    """
    with workers(4, postgres_url, script) as running:
        ids = outputs(running)
    assert sorted(ids) == sorted(f"memory-{n}" for n in range(1, 41))
    assert len(ada.entries("fact")) == 10


def test_more_threads_than_connections_all_get_their_turn(ada):
    with ThreadPoolExecutor(25) as threads:
        logged = list(threads.map(lambda _: ada.log("chat", HELLO), range(100)))
    assert sorted(message.seq for (message,) in logged) == list(range(1, 101))


def test_eight_writers_lose_nothing_while_the_server_restarts_and_crashes():
    # With no ids, a write that was applied twice would be stored twice.
    script = """
        import itertools, threading
        (listener := threading.Thread(target=sys.stdin.read)).start()
        for n in itertools.takewhile(lambda _: listener.is_alive(), itertools.count()):
            text = f"w{number}n{n}"
            try:
                mine = memory.scoped(user=f"user-{number % 2}")
                mine.log("chat", [{"role": "user", "content": text}])
                print(text, flush=True)
            except Error:
                pass
    """
    with started() as server, workers(8, server.url(), script) as running:
        for mode in ("fast", "immediate", "immediate", None):
            with Memory(server.url()) as memory:
                wanted = len(_stored(memory)) + 60
                while len(_stored(memory)) < wanted:
                    time.sleep(0.05)
            if mode:
                server.stop(mode)
                server.start()
        acknowledged = outputs(running)
        with Memory(server.url()) as memory:
            stored = _stored(memory)
            assert memory.scoped(user="user-0").search("w0n0")[0].text == "w0n0"
    assert {text[:2] for text in acknowledged} == {f"w{number}" for number in range(8)}
    assert set(acknowledged) <= set(stored)
    assert len(stored) == len(set(stored))


def _stored(memory):
    return [m.text for user in memory.users() for m in memory.scoped(user=user).messages("chat")]


@pytest.mark.parametrize("cuts", [["request"], ["answer"], ["request", "request", "answer"]])
def test_a_commit_that_is_cut_off_is_applied_exactly_once(ada, relay, schema, cuts):
    ada.log("chat", HELLO)
    with Memory(f"{relay.url}&schema={schema}", user="ada") as memory:
        relay.cuts = list(cuts)
        assert [message.seq for message in memory.log("chat", HELLO)] == [2]
        assert relay.cuts == []
        relay.cuts = list(cuts)
        assert memory.record("Pin the locale", "Body", ["ci"]).id == "memory-1"
        assert (len(ada.messages("chat")), len(ada.entries())) == (2, 1)
        relay.cuts = list(cuts)
        assert memory.erase_user() == Erased(1, 2, [], [])


def test_a_write_that_fails_part_way_leaves_nothing(ada, sql):
    ada.log("chat", HELLO)
    sql("ALTER TABLE postings ADD CHECK (term <> 'kiwi')")
    with pytest.raises(StoreError, match="check constraint") as caught:
        ada.log("chat", [{"role": "user", "content": "Allergic to kiwi"}])
    assert "kiwi" not in str(caught.value)
    assert [message.seq for message in ada.log("chat", HELLO)] == [2]
    assert ada.search("allergic") == []


def test_a_write_that_the_server_gives_up_as_a_deadlock_is_run_again(ada, sql):
    ada.log("chat", HELLO)
    sql(
        "CREATE SEQUENCE tries; CREATE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NULL; END $$;"
        "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON messages INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION once()"
    )
    ada.log("chat", HELLO)
    assert (len(ada.messages("chat")), sql("SELECT last_value FROM tries")) == (2, [(2,)])


def test_a_read_sees_one_moment_and_holds_up_no_writer(ada):
    ada.save("Likes tea.")

    def job(reader):
        ada.save("Likes coffee.")
        return reader.count(["fact"])

    assert ada._store.read(job) == 1
    assert len(ada.entries()) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_forked_workers_use_their_own_connections(postgres_url):
    script = """
        import os
        memory.save("Before the fork")
        children = [os.fork()]
        if children[0]:
            children.append(os.fork())
        for n in range(20):
            fact = memory.save(f"Fact {n} of {os.getpid()}")
            assert memory.get(fact.id) == fact
        if not all(children):
            sys.exit(memory.close())
        assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
        print(len(memory.entries()))
    """
    with workers(1, postgres_url, script) as running:
        assert outputs(running) == ["61"]
