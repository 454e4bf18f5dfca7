"""LangGraph's SQLite store with a vector index."""

from contextlib import ExitStack
from pathlib import Path

from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore

from benchmarks.conversations import Json, batches, text_of
from benchmarks.embedder import DIMENSIONS, Embedder

NAMESPACE = ("memories", "user")


class Driver:
    def __init__(self, folder: Path, model: str, cache: str | None = None) -> None:
        # The SQLite store reads `text_fields`, not `fields`; without it, it embeds the whole JSON.
        index = {"dims": DIMENSIONS, "embed": Embedder(model, cache), "text_fields": ["text"]}
        self.stack = ExitStack()
        opened = SqliteStore.from_conn_string(str(folder / "store.db"), index=index)
        self.store = self.stack.enter_context(opened)
        self.store.setup()

    def load(self, conversation: Json) -> None:
        for batch in batches(conversation):
            self.store.batch([PutOp(NAMESPACE, id, {"text": text}) for id, text in batch.items()])

    def write(self, message: Json) -> None:
        self.store.put(NAMESPACE, message["id"], {"text": text_of(message)})

    def search(self, question: Json, k: int) -> list[str]:
        return [
            hit.key for hit in self.store.search(NAMESPACE, query=question["question"], limit=k)
        ]

    def close(self) -> None:
        self.stack.close()
