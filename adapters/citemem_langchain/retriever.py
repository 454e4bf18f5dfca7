"""Memory's search as a LangChain retriever."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config
from pydantic import ConfigDict

from citemem import Hit, Host, Memory, StoreError, describe
from citemem_langchain import runs


class MemoryRetriever(BaseRetriever):
    """Entries and messages, best first. It takes its scope from the run, as the middleware does."""

    # An ignored `user_id` or `project` would search another memory than the one that was meant.
    model_config = ConfigDict(extra="forbid")

    memory: Memory
    k: int = 4
    kinds: Sequence[str] | None = None

    def __init__(self, memory: Memory, **fields: Any) -> None:
        super().__init__(**{"memory": memory, **fields})

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return super().invoke(input, config, **kwargs, scoped=self._scoped(config))

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return await super().ainvoke(input, config, **kwargs, scoped=self._scoped(config))

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        k, kinds = kwargs.get("k", self.k), kwargs.get("kinds", self.kinds)
        try:
            return [_document(hit) for hit in kwargs["scoped"].search(query, k, kinds=kinds)]
        except StoreError as error:
            logging.getLogger("citemem").warning("Memory could not be searched: %s", error)
            return []

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager, **kwargs
        )

    def _scoped(self, config: RunnableConfig | None) -> Memory:
        host, whole = Host(self.memory), ensure_config(config)
        return runs.conversation(host, runs.started(runs.context(), whole)).memory


def _document(hit: Hit) -> Document:
    text, metadata = describe(hit)
    return Document(text, id=metadata["ref"], metadata=metadata)
