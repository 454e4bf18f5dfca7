import logging
import shutil
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest

from citemem import Memory
from citemem.errors import InvalidInput
from tests.needs import MODEL

TOPICS = [("pnpm", "package"), ("greyhound", "animal"), ("risotto", "dinner")]


class Topics:
    """A model that knows which words go together, and notes what it is sent."""

    def __init__(self, topics=TOPICS):
        self.topics, self.sent = topics, []

    def one(self, text):
        self.sent.append(text)
        return [float(any(word in text.lower() for word in topic)) for topic in self.topics]

    def __call__(self, texts):
        return [self.one(text) for text in texts]


def say(memory, session, *texts):
    memory.log(session, [{"role": "user", "content": text} for text in texts])


def found(memory, query, **options):
    return [hit.text for hit in memory.search(query, **options)]


def langchain_model():
    embeddings = pytest.importorskip("langchain_core.embeddings")

    class Model(embeddings.Embeddings):
        def embed_documents(self, texts):
            return Topics()(texts)

        def embed_query(self, text):
            return Topics().one(text)

    return Model()


def llamaindex_model():
    embeddings = pytest.importorskip("llama_index.core.embeddings")

    class Model(embeddings.BaseEmbedding):
        def _get_text_embedding(self, text):
            return Topics().one(text)

        _get_query_embedding = _aget_query_embedding = _get_text_embedding

    return Model()


@pytest.mark.parametrize(
    "model",
    [Topics, lambda: Topics().one, langchain_model, llamaindex_model],
    ids=["texts", "one text", "langchain", "llamaindex"],
)
def test_any_embedder_finds_what_shares_no_word_with_the_query(home, model):
    with Memory(home, single_user=True, embedder=model()) as memory:
        memory.save("Prefers pnpm.")
        say(memory, "chat", "We adopted a greyhound.")
        assert found(memory, "which package manager?") == ["Prefers pnpm."]
        assert found(memory, "which animal?") == ["We adopted a greyhound."]
        assert found(memory, "which animal?", kinds=["fact"]) == []


def test_a_text_is_embedded_once_by_the_first_search_after_it(home):
    model = Topics()
    with Memory(home, single_user=True, embedder=model) as memory:
        say(memory, "chat", *[f"risotto {n}" for n in range(300)])
        assert model.sent == []
        assert len(found(memory, "dinner", limit=500)) == 300
        memory.save("Prefers pnpm.")
        assert found(memory, "package") == ["Prefers pnpm."]
    with Memory(home, single_user=True, embedder=model) as memory:
        assert found(memory, "package") == ["Prefers pnpm."]
    assert model.sent.count("risotto 7") == model.sent.count("Prefers pnpm.") == 1


def test_vectors_are_made_again_for_another_model(home):
    with Memory(home, single_user=True, embedder=Topics()) as memory:
        memory.save("Prefers pnpm.")
        assert found(memory, "package") == ["Prefers pnpm."]
    for other in ([("pnpm", "installer"), ("flour",), ("umbrella",)], [("pnpm", "installer")] * 5):
        with Memory(home, single_user=True, embedder=Topics(other)) as memory:
            assert (found(memory, "installer"), found(memory, "package")) == (["Prefers pnpm."], [])


def test_meaning_follows_updates_forgetting_and_scope(home):
    with Memory(home, single_user=True, embedder=Topics()) as memory:
        fact = memory.save("Prefers pnpm.")
        say(memory.scoped(project="other"), "chat", "pnpm again")
        assert len(found(memory.scoped(project="other"), "package")) == 2
        assert found(memory, "package") == ["Prefers pnpm."]
        assert found(memory.scoped(user="bob"), "package") == []
        memory.update(fact.id, text="Prefers risotto.")
        assert (found(memory, "package"), found(memory, "dinner")) == ([], ["Prefers risotto."])
        memory.forget(fact.id)
        assert found(memory, "dinner") == []


def test_erasure_takes_the_vectors_too(folder):
    with Memory(folder, single_user=True, embedder=Topics()) as memory:
        say(memory, "kept", "pnpm")
        say(memory, "gone", "risotto")
        memory.search("dinner")
        memory.erase_session("gone")
    [index] = (folder / "_index").glob("*.sqlite3")
    with closing(sqlite3.connect(index)) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (1,)


def test_a_vector_is_not_saved_for_the_wrong_text_when_the_index_is_rebuilt_meanwhile(folder):
    class Interrupted(Topics):
        def __call__(self, texts):
            if "pnpm" in texts and "pnpm" not in self.sent:
                shutil.rmtree(folder / "_index")
            return super().__call__(texts)

    with Memory(folder, single_user=True, embedder=Interrupted()) as memory:
        for session, text in [("z", "pnpm"), ("a", "risotto"), ("m", "greyhound")]:
            say(memory, session, text)
        memory.search("package")
        assert (found(memory, "package"), found(memory, "dinner")) == (["pnpm"], ["risotto"])


def test_while_the_model_is_down_words_still_find_things(home, caplog):
    def service(texts):
        if down:
            raise ConnectionError("no route")
        return Topics()(texts)

    down = False
    with Memory(home, single_user=True, embedder=service) as memory:
        memory.save("Likes risotto.")
        memory.search("pnpm")
        memory.save("Prefers pnpm.")
        down = True
        with caplog.at_level(logging.WARNING):
            assert found(memory, "pnpm") == found(memory, "prefers") == ["Prefers pnpm."]
        assert "no route" in caplog.text
        down = False
        assert found(memory, "package") == ["Prefers pnpm."]


@pytest.mark.parametrize(
    "embedder", [lambda texts: [[1.0]], lambda texts: None, lambda t: [[float("nan")]] * len(t), 7]
)
def test_what_is_no_embedder_is_refused_clearly(folder, embedder):
    with pytest.raises(InvalidInput, match="embedder"):
        Memory(folder, single_user=True, embedder=embedder).search("anything")


def test_a_folder_without_a_model_says_what_it_needs(folder, tmp_path):
    with pytest.raises(InvalidInput, match=r"tokenizer\.json"):
        Memory(folder, single_user=True, embedder=tmp_path).search("anything")


@pytest.mark.parametrize("given_as", ["name", "folder"])
def test_a_real_model_finds_by_meaning_and_recalls_nothing_off_topic(home, model_folder, given_as):
    embedder = MODEL if given_as == "name" else model_folder
    with Memory(home, single_user=True, embedder=embedder) as memory:
        for text in ["Prefers pnpm", "Lives in Lisbon", "Is allergic to peanuts", "Sings tenor"]:
            memory.save(text)
        say(memory, "chat", "We adopted a greyhound last spring.")
        say(memory, "long", "words " * 3000)
        assert found(memory, "which package manager?")[0] == "Prefers pnpm"
        assert found(memory, "what city is home?")[0] == "Lives in Lisbon"
        assert "greyhound" in memory.prompt("What breed is my dog?").recall
        assert memory.prompt("Explain how black holes evaporate.").recall == ""


def test_a_local_model_that_fails_on_a_query_leaves_words_and_is_asked_again(
    folder, model_folder, monkeypatch
):
    events = []
    with Memory(folder, single_user=True, embedder=model_folder, on_event=events.append) as memory:
        memory.save("Lives in Lisbon")
        memory.save("Works from home")
        memory.embed()
        with monkeypatch.context() as patch:
            patch.setattr("onnxruntime.InferenceSession.run", Mock(side_effect=MemoryError))
            assert found(memory, "what city is home?", kinds=["fact"])[0] == "Works from home"
            assert found(memory, "which capital?") == []
        assert [event.step for event in events if event.kind == "outage"] == ["embed", "embed"]
        assert found(memory, "which capital?")[0] == "Lives in Lisbon"


def test_a_local_model_works_where_no_thread_can_start(folder, model_folder, monkeypatch):
    with Memory(folder, single_user=True, embedder=model_folder) as memory:
        memory.save("Lives in Lisbon")
        monkeypatch.setattr("threading.Thread.start", Mock(side_effect=RuntimeError))
        assert found(memory, "which capital?") == ["Lives in Lisbon"]
