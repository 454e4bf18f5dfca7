"""MemPalace on Chroma, one drawer a message."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2
from mempalace import palace, searcher

from benchmarks.conversations import Json, batches, text_of
from benchmarks.embedder import Embedder


class Driver:
    def __init__(
        self,
        folder: Path,
        model: str,
        cache: str | None = None,
        pool: int = 0,
        strategy: str = "vector",
    ) -> None:
        # Otherwise it would download the unquantised MiniLM, which is slower.
        embed = Embedder(model, cache)
        ONNXMiniLM_L6_V2._download_model_if_not_exists = lambda _: None
        ONNXMiniLM_L6_V2._forward = lambda _, texts, size=32: np.array(embed(texts), np.float32)
        self.path, self.pool, self.strategy = str(folder), pool, strategy

    def load(self, conversation: Json) -> None:
        place = {"wing": "user", "room": "chat", "chunk_index": 0, "added_by": "benchmark"}
        for batch in batches(conversation):
            self.collection.upsert(
                ids=list(batch),
                documents=list(batch.values()),
                metadatas=[place | {"source_file": id} for id in batch],
            )

    def write(self, message: Json) -> None:
        from mempalace.miner import add_drawer

        add_drawer(self.collection, "user", "chat", text_of(message), message["id"], 0, "benchmark")

    def search(self, question: Json, k: int) -> list[str]:
        found = searcher.search_memories(
            question["question"],
            self.path,
            n_results=self.pool or k,
            candidate_strategy=self.strategy,
        )
        if "error" in found:
            raise RuntimeError(found["error"])
        return [hit["source_path"] for hit in found["results"][:k]]

    def close(self) -> None:
        pass

    @cached_property
    def collection(self) -> Any:
        return palace.get_collection(self.path)
