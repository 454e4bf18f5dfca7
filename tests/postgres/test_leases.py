import time

from citemem import Memory
from citemem.stores.postgres import leases
from tests.postgres.server import started
from tests.postgres.workers import outputs, workers


def lease(memory, key="chat"):
    return memory._store.backend.lease(memory._store.scope, key)


def is_free(memory, key="chat"):
    with lease(memory, key) as held:
        return held


def test_a_lease_keeps_out_only_the_same_user_and_key(ada):
    with lease(ada) as held:
        assert held
        assert not is_free(ada)
        assert not is_free(ada), "the refused caller did not release it"
        assert is_free(ada, "other") and is_free(ada.scoped(user="bob"))
    assert is_free(ada)


def test_a_lease_holds_no_transaction_open(ada, sql):
    with lease(ada):
        ada.save("Allergic to kiwi.")
        assert sql("SELECT FROM pg_stat_activity WHERE state = 'idle in transaction'") == []


def test_one_of_many_processes_gets_a_lease(postgres_url):
    script = """
        with memory._store.backend.lease(memory._store.scope, "chat") as held:
            print(held, flush=True)
            sys.stdin.read()
    """
    with workers(5, postgres_url, script) as running:
        answers = [process.stdout.readline().strip() for process in running]
        outputs(running)
    assert sorted(answers) == ["False"] * 4 + ["True"]


def test_a_lease_lasts_as_long_as_its_holder_and_little_longer(ada, postgres_url):
    script = """
        from citemem.stores.postgres import leases
        leases.SECONDS = 2.0
        with memory._store.backend.lease(memory._store.scope, "chat") as held:
            print(held, flush=True)
            sys.stdin.read()
    """
    with workers(1, postgres_url, script) as (holder,):
        assert holder.stdout.readline() == "True\n"
        time.sleep(2.5)
        assert not is_free(ada)
        holder.kill()
        holder.wait()
        time.sleep(2.5)
        assert is_free(ada)


def test_a_lease_survives_a_restart(monkeypatch):
    monkeypatch.setattr(leases, "SECONDS", 120.0)
    with started() as server, Memory(server.url(), user="ada") as memory:
        with lease(memory):
            server.stop("immediate")
            server.start()
            assert not is_free(memory)
        assert is_free(memory)
