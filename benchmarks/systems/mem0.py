"""Mem0's hybrid search on its embedded Qdrant, storing messages as they are (`infer=False`)."""

from pathlib import Path

from mem0 import Memory
from mem0.utils.factory import EmbedderFactory
from mem0.utils.spacy_models import get_nlp_lemma

from benchmarks.conversations import Json, text_of, texts
from benchmarks.embedder import DIMENSIONS, Embedder


class Embedding:
    """Mem0 makes this by name and passes only its own configuration, hence the class attribute."""

    embedder: Embedder

    def __init__(self, config: object) -> None:
        self.config = config

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.embedder([text])[0]

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return self.embedder(texts)


class Driver:
    def __init__(self, folder: Path, model: str, cache: str | None = None, pool: int = 0) -> None:
        self.pool = pool
        Embedding.embedder = Embedder(model, cache)
        EmbedderFactory.provider_to_class["huggingface"] = f"{__name__}.Embedding"
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {}},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def load(self, conversation: Json) -> None:
        for id, text in texts(conversation).items():
            self._add(id, text)
        # Without either of these Mem0 only logs a warning, and searches by vector alone.
        if not (self.memory.vector_store._bm25_encoder and get_nlp_lemma()):
            raise RuntimeError("Mem0's keyword search did not start.")

    def write(self, message: Json) -> None:
        self._add(message["id"], text_of(message))

    def search(self, question: Json, k: int) -> list[str]:
        found = self.memory.search(
            question["question"], top_k=self.pool or k, filters={"user_id": "user"}
        )
        return [hit["metadata"]["label"] for hit in found["results"][:k]]

    def close(self) -> None:
        self.memory.vector_store.client.close()

    def _add(self, id: str, text: str) -> None:
        self.memory.add(text, user_id="user", infer=False, metadata={"label": id})
