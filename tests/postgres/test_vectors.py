from concurrent.futures import ThreadPoolExecutor

from citemem import Memory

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
