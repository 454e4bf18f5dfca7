import pytest

from citemem import Memory
from citemem.errors import NotFound, StoreError
from citemem.index import terms
from citemem.stores.postgres import migrations
from tests.postgres.server import stored_bytes
from tests.postgres.workers import outputs, workers


def test_reading_an_empty_database_creates_nothing(ada, sql, schema):
    assert ada.search("tea") == ada.entries() == ada.sessions() == ada.users() == []
    assert ada.projects() == ada.passes() == ada.problems() == ada.forgotten() == []
    assert ada.prompt("tea", session="chat", visible=2).recall == ""
    with pytest.raises(NotFound):
        ada.expand("chat#1")
    ada.reindex()
    assert sql(f"SELECT FROM pg_namespace WHERE nspname = '{schema}'") == []


def test_ten_workers_can_start_on_an_empty_database_at_once(ada, postgres_url):
    with workers(10, postgres_url, "print(memory.save(f'Fact {number}').id)") as started:
        ids = outputs(started)
    assert sorted(ids) == sorted(fact.id for fact in ada.entries())
    assert len(ids) == 10


def test_a_later_schema_is_refused_untouched(ada, sql, postgres_url):
    ada.save("Likes tea.")
    sql("UPDATE citemem_version SET version = 99")
    for change in ("SELECT", "ALTER TABLE users RENAME numbers TO renamed"):
        sql(change)
        before = stored_bytes(postgres_url)
        for call in (ada.entries, ada.users, ada.erase_user, lambda: ada.save("Likes coffee.")):
            with pytest.raises(StoreError, match=r"version 99.*Upgrade citemem"):
                call()
        assert stored_bytes(postgres_url) == before


def test_an_earlier_schema_gets_only_the_migrations_that_it_lacks(ada, sql, monkeypatch):
    ada.save("Likes tea.")
    monkeypatch.setattr(
        migrations, "MIGRATIONS", (*migrations.MIGRATIONS, "CREATE TABLE added(n int)")
    )
    assert len(ada.entries()) == 1
    assert sql("SELECT * FROM added") == []
    assert sql("SELECT version FROM citemem_version") == [(len(migrations.MIGRATIONS),)]


def test_a_role_needs_only_a_schema_of_its_own(postgres_server, sql, schema):
    sql(f"CREATE ROLE {schema} LOGIN")
    with Memory(f"{postgres_server.url(user=schema)}&schema={schema}", user="ada") as memory:
        with pytest.raises(StoreError, match="permission denied"):
            memory.save("Likes tea.")
        sql(f"CREATE SCHEMA {schema} AUTHORIZATION {schema}")
        memory.save("Likes tea.")
        assert len(memory.search("tea")) == 1


def test_another_programs_table_in_the_schema_is_left_alone(ada, sql, schema):
    sql(f"CREATE SCHEMA {schema}; CREATE TABLE users AS SELECT 'bob' AS name")
    with pytest.raises(StoreError, match='"users" already exists'):
        ada.save("Likes tea.")
    assert sql("SELECT * FROM users") == [("bob",)]


def test_every_index_starts_with_the_user(ada, sql, schema):
    ada.save("Likes tea.")
    indexes = sql(f"SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = '{schema}'")
    assert all("btree (owner" in definition for _, definition in indexes)
    made = sql(f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'")
    assert {name for (name,) in made} - {name for name, _ in indexes} == {"citemem_version"}


@pytest.mark.parametrize("first", ["search", "erase"])
def test_terms_of_another_version_are_made_again(ada, sql, postgres_url, monkeypatch, first):
    ada.log("chat", [{"role": "user", "content": "I keep axolotls."}])
    ada.log("other", [{"role": "user", "content": "I keep ferrets."}])
    sql("UPDATE postings SET term = 'old-' || term")
    monkeypatch.setattr(terms, "VERSION", "later")
    if first == "search":
        assert [hit.session for hit in ada.search("axolotl")] == ["chat"]
    ada.erase_session("chat")
    assert b"axolotl" not in stored_bytes(postgres_url)
    assert [hit.session for hit in ada.search("ferret")] == ["other"]
