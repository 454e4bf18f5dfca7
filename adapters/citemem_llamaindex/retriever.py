"""Memory as a source for query engines."""

import logging
from asyncio import to_thread
from collections.abc import Sequence
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from citemem import Hit, Memory, StoreError, describe
from citemem_llamaindex.memory import Label, scoped


class MemoryRetriever(BaseRetriever):
    """Searches one user's entries and messages. A node's id is what `Memory.expand` takes."""

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: Label | None = None,
        project: Label | None = None,
        similarity_top_k: int = 10,
        kinds: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._memory = scoped(memory, user_id, project)
        self.similarity_top_k, self.kinds = similarity_top_k, kinds

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        try:
            hits = self._memory.search(
                query_bundle.query_str, self.similarity_top_k, kinds=self.kinds
            )
        except StoreError as error:
            logging.getLogger("citemem").warning("Memory could not be searched: %s", error)
            return []
        return [NodeWithScore(node=_node(hit), score=1 / rank) for rank, hit in enumerate(hits, 1)]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await to_thread(self._retrieve, query_bundle)


def _node(hit: Hit) -> TextNode:
    """A model is shown the metadata too, so it can tell who said what, and when."""
    text, metadata = describe(hit)
    return TextNode(id_=metadata["ref"], text=text, metadata=metadata)
