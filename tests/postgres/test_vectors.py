from concurrent.futures import ThreadPoolExecutor

from citemem import Memory
from citemem.stores.postgres import migrations
from tests.needs import missing
from tests.postgres.workers import outputs, workers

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


def say(memory, session, text):
    memory.log(session, [{"role": "user", "content": text}])


def test_meaning_is_searched_within_the_user_and_project(postgres_url):
    with Memory(postgres_url, user="ada", project="home", embedder=Topics()) as ada:
        for other in (ada.scoped(user="bob"), ada.scoped(project="work")):
            say(other, "elsewhere", "Their kitten is grey.")
            assert other.search("feline")[0].session == "elsewhere"
        say(ada, "pets", "My kitten sleeps all day.")
        say(ada, "garage", "The engine rattles.")
        assert [hit.session for hit in ada.search("feline")] == ["pets"]
        assert [hit.session for hit in ada.search("vehicle")] == ["garage"]


def test_a_text_is_embedded_once_for_all_workers(postgres_url):
    embedder = Topics()
    for text in ("My kitten sleeps.", "The engine rattles."):
        with Memory(postgres_url, user="ada") as plain:
            say(plain, text, text)
        with Memory(postgres_url, user="ada", embedder=embedder) as memory:
            memory.search("feline")
    assert embedder.seen.count("My kitten sleeps.") == embedder.seen.count(text) == 1


def test_a_vector_goes_with_its_text(postgres_url, sql):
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


def test_many_users_can_store_their_first_vectors_at_once(postgres_url):
    def first_search(user):
        with Memory(postgres_url, user=user, embedder=Topics()) as memory:
            say(memory, user, "My kitten sleeps.")
            return [hit.session for hit in memory.search("feline")]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(first_search, "abcdefgh")) == [[user] for user in "abcdefgh"]


def test_another_workers_vectors_and_erasures_are_seen(postgres_url):
    program = """
from tests.postgres.test_vectors import Topics, say
memory = memory.with_settings(embedder=Topics())
say(memory, "new", "The cat purrs.")
memory.erase_session("old")
memory.embed()
"""
    with Memory(postgres_url, user="ada", embedder=Topics()) as ada:
        say(ada, "old", "My kitten sleeps.")
        assert [hit.session for hit in ada.search("feline")] == ["old"]
        with workers(1, postgres_url, program) as started:
            outputs(started)
        assert [hit.session for hit in ada.search("feline")] == ["new"]


def test_vectors_kept_on_pgvector_are_made_again_by_the_migration(postgres_url, sql):
    if not sql("SELECT FROM pg_available_extensions WHERE name = 'vector'"):
        missing("pgvector is not installed; .ci/install-postgres installs it")
    with Memory(postgres_url, user="ada", embedder=Topics()) as ada:
        say(ada, "pets", "My kitten sleeps.")
        ada.embed()
    # Back to the tables as schema 1 made them, with its vector of the message.
    sql("""
        CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
        DROP INDEX vectors_by_row;
        ALTER TABLE vectors DROP row, DROP sketch, DROP numbers,
            ADD vector public.vector DEFAULT '[1,0,0]';
        ALTER TABLE models DROP token, DROP last_row
    """)
    sql(migrations._THIRD)
    with Memory(postgres_url, user="ada", embedder=Topics()) as ada:
        assert [hit.text for hit in ada.search("feline")] == ["My kitten sleeps."]
    assert sql("SELECT count(sketch) FROM vectors") == [(1,)]
