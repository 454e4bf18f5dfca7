from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from citemem import Memory
from citemem.errors import StoreError
from tests.needs import missing

TOPICS = (("cat", "kitten", "feline"), ("car", "engine", "vehicle"))


class Topics:
    """An embedder that knows two topics."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        return [
            [*(any(word in text for word in words) for words in TOPICS), 0.01] for text in texts
        ]


@pytest.fixture
def pgvector(sql):
    if not sql("SELECT FROM pg_available_extensions WHERE name = 'vector'"):
        missing("pgvector is not installed; .ci/install-postgres installs it")


@pytest.fixture
def database(postgres_server, sql, schema):
    """A database in which nobody has switched pgvector on, and a connection to it."""
    sql(f"CREATE DATABASE {schema}")
    with psycopg.connect(postgres_server.url(schema), autocommit=True) as connection:
        yield connection


def say(memory, session, text):
    memory.log(session, [{"role": "user", "content": text}])


def test_meaning_is_searched_within_the_user_and_project(postgres_url, pgvector):
    with Memory(postgres_url, user="ada", project="home", embedder=Topics()) as ada:
        for other in (ada.scoped(user="bob"), ada.scoped(project="work")):
            say(other, "elsewhere", "Their kitten is grey.")
            assert other.search("feline")[0].session == "elsewhere"
        say(ada, "pets", "My kitten sleeps all day.")
        say(ada, "garage", "The engine rattles.")
        assert [hit.session for hit in ada.search("feline")] == ["pets"]
        assert [hit.session for hit in ada.search("vehicle")] == ["garage"]


def test_a_text_is_embedded_once_for_all_workers(postgres_url, pgvector):
    embedder = Topics()
    for text in ("My kitten sleeps.", "The engine rattles."):
        with Memory(postgres_url, user="ada") as plain:
            say(plain, text, text)
        with Memory(postgres_url, user="ada", embedder=embedder) as memory:
            memory.search("feline")
    assert embedder.seen.count("My kitten sleeps.") == embedder.seen.count(text) == 1


def test_a_vector_goes_with_its_text(postgres_url, pgvector, sql):
    with Memory(postgres_url, user="ada", embedder=Topics()) as ada:
        say(ada, "pets", "My kitten sleeps.")
        fact = ada.save("Has a kitten.")
        assert len(ada.search("feline")) == 2
        ada.update(fact.id, text="Has a loud engine.")
        ada.erase_session("pets")
        assert sql("SELECT FROM vectors") == []
        assert [hit.id for hit in ada.search("vehicle")] == [fact.id]
        ada.erase_user()
        assert sql("SELECT FROM vectors") == []


def test_many_users_can_store_their_first_vectors_at_once(
    postgres_server, pgvector, database, schema
):
    def first_search(user):
        with Memory(postgres_server.url(schema), user=user, embedder=Topics()) as memory:
            say(memory, user, "My kitten sleeps.")
            return [hit.session for hit in memory.search("feline")]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(first_search, "abcdefgh")) == [[user] for user in "abcdefgh"]


def test_a_server_without_pgvector_says_so_and_works_without_an_embedder(
    postgres_server, database, schema
):
    database.execute(
        "SET allow_system_table_mods = on; ALTER VIEW pg_available_extensions RENAME TO on_disk;"
        "CREATE VIEW pg_catalog.pg_available_extensions AS"
        " SELECT * FROM on_disk WHERE name <> 'vector'"
    )
    url = postgres_server.url(schema)
    with ExitStack() as stack:
        plain = stack.enter_context(Memory(url, user="ada"))
        say(plain, "pets", "My kitten sleeps.")
        with pytest.raises(StoreError, match="needs the pgvector extension"):
            stack.enter_context(Memory(url, user="ada", embedder=Topics())).search("kitten")
        assert len(plain.search("kitten")) == 1


def test_a_role_that_may_not_switch_pgvector_on_is_told_what_to_ask_for(
    postgres_server, pgvector, database, schema
):
    database.execute(f"CREATE ROLE {schema} LOGIN; CREATE SCHEMA citemem AUTHORIZATION {schema}")
    with Memory(postgres_server.url(schema, user=schema), user="ada", embedder=Topics()) as ada:
        say(ada, "pets", "My kitten sleeps.")
        with pytest.raises(StoreError, match="CREATE EXTENSION vector"):
            ada.search("feline")
        database.execute(
            f"CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO {schema};"
            "CREATE EXTENSION vector SCHEMA extensions"
        )
        assert len(ada.search("feline")) == 1
