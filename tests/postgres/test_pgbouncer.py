import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from citemem import Memory
from tests.needs import missing
from tests.postgres.cluster import unprivileged

PORT = 6432


@pytest.fixture(scope="module")
def bouncer(postgres_server):
    """PgBouncer in transaction mode, with two server connections for all clients to share."""
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if program is None:
        missing("PgBouncer is not installed; .ci/install-postgres installs it")
    folder = postgres_server.folder
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host={folder} port=5432 user=postgres\n"
        f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = {PORT}\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    (folder / "pgbouncer.ini").chmod(0o644)
    with subprocess.Popen(
        [program, "-q", "pgbouncer.ini"], cwd=folder, **unprivileged()
    ) as process:
        while not (folder / f".s.PGSQL.{PORT}").exists():
            assert process.poll() is None
            time.sleep(0.02)
        yield postgres_server.url(port=PORT)
        process.kill()


def test_many_users_share_two_server_connections(bouncer, schema):
    def live(user):
        with Memory(f"{bouncer}&schema={schema}", user=user) as memory:
            for n in range(6):
                memory.log("chat", [{"role": "user", "content": f"{user} likes tea {n}"}])
                fact = memory.save(f"Likes tea {n}", session="chat")
                assert memory.expand(fact.id)[0].text == f"{user} likes tea {n}"
            memory.forget(fact.id)
            return {hit.text.split()[0] for hit in memory.search("tea", 20)}, len(memory.entries())

    users = [f"user{n}" for n in range(6)]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(live, users)) == [({user, "Likes"}, 5) for user in users]


def test_leases_pin_no_server_connection(bouncer, schema):
    with Memory(f"{bouncer}&schema={schema}", user="ada") as memory:
        store, scope = memory._store.backend, memory._store.scope
        with store.lease(scope, "a") as a, store.lease(scope, "b") as b:
            with store.lease(scope, "a") as again:
                assert (a, b, again) == (True, True, False)
            memory.save("Likes tea.")
        with store.lease(scope, "a") as later:
            assert later


def test_nothing_is_left_on_a_connection_for_the_next_client(bouncer, schema):
    with Memory(f"{bouncer}&schema={schema}", user="ada") as memory:
        memory.search(memory.save("Likes tea.").text)
    with psycopg.connect(bouncer, autocommit=True, prepare_threshold=None) as other:
        for _ in range(4):
            left = other.execute(
                "SELECT name FROM pg_prepared_statements UNION ALL SELECT name FROM pg_settings"
                " WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')"
            )
            assert left.fetchall() == []
