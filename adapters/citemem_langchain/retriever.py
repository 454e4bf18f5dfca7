"""Memory's search as a LangChain retriever."""

import asyncio
from collections.abc import Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config
from pydantic import ConfigDict

from citemem import AsyncMemory, Host, Memory, describe
from citemem_langchain import runs


class MemoryRetriever(BaseRetriever):
    """Entries and messages, best first. It takes its scope from the run, as the middleware does."""

    # An ignored `user_id` or `project` would search another memory than the one that was meant.
    model_config = ConfigDict(extra="forbid")

    memory: Memory
    k: int = 4
    kinds: Sequence[str] | None = None
    filters: dict[str, Any] | None = None

    def __init__(self, memory: Memory | AsyncMemory, **fields: Any) -> None:
        super().__init__(**{"memory": Host(memory).memory, **fields})

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        talk = runs.without_session(Host(self.memory), ensure_config(config))
        return super().invoke(input, config, **kwargs, talk=talk)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return await asyncio.to_thread(self.invoke, input, config, **kwargs)

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        k, kinds, filters = (kwargs.get(n, getattr(self, n)) for n in ("k", "kinds", "filters"))
        hits = kwargs["talk"].search(query, k, kinds, **filters or {})
        return [
            Document(text, id=about["ref"], metadata=about) for text, about in map(describe, hits)
        ]
