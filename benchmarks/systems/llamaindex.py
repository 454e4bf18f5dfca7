"""LlamaIndex's vector index on its built-in store, which is what its `VectorMemory` wraps."""

from pathlib import Path
from typing import Any

from llama_index.core import StorageContext, VectorStoreIndex, load_index_from_storage
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.retrievers import VectorIndexRetriever
from llama_index.core.schema import TextNode

from benchmarks.conversations import Json, text_of, texts
from benchmarks.embedder import Embedder


class Embedding(BaseEmbedding):
    embed: Any

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return self.embed(texts)

    def _get_text_embedding(self, text: str) -> list[float]:
        return self.embed([text])[0]

    def _get_query_embedding(self, query: str) -> list[float]:
        return self.embed([query])[0]

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self.embed([query])[0]


class Driver:
    def __init__(self, folder: Path, model: str, cache: str | None = None) -> None:
        self.folder = str(folder)
        embedding = Embedding(embed=Embedder(model, cache), embed_batch_size=1000)
        if (folder / "docstore.json").exists():
            storage = StorageContext.from_defaults(persist_dir=self.folder)
            self.index = load_index_from_storage(storage, embed_model=embedding)
        else:
            self.index = VectorStoreIndex([], embed_model=embedding)

    def load(self, conversation: Json) -> None:
        self._store(texts(conversation))

    def write(self, message: Json) -> None:
        self._store({message["id"]: text_of(message)})

    def search(self, question: Json, k: int) -> list[str]:
        # `as_retriever` would pass every node's id as a filter, which only costs time.
        retriever = VectorIndexRetriever(self.index, similarity_top_k=k)
        return [hit.node_id for hit in retriever.retrieve(question["question"])]

    def close(self) -> None:
        pass

    def _store(self, items: dict[str, str]) -> None:
        self.index.insert_nodes([TextNode(id_=id, text=text) for id, text in items.items()])
        self.index.storage_context.persist(self.folder)
