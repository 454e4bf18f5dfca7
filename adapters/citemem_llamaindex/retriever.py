"""Memory as a source for query engines."""

from asyncio import to_thread
from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from citemem import AsyncMemory, Host, Memory, describe


class MemoryRetriever(BaseRetriever):
    """Searches one user's entries and messages. A node's id is what `Memory.expand` takes."""

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        user_id: object = None,
        project: object = None,
        similarity_top_k: int = 10,
        kinds: Sequence[str] | None = None,
        filters: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._talk = Host(memory).conversation(user=user_id, project=project)
        self.similarity_top_k, self.kinds, self.filters = similarity_top_k, kinds, filters or {}

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        query, limit = query_bundle.query_str, self.similarity_top_k
        hits = self._talk.search(query, limit, self.kinds, **self.filters)
        # A model is shown the metadata too, so it can tell who said what, and when.
        found = map(describe, hits)
        nodes = [TextNode(id_=about["ref"], text=text, metadata=about) for text, about in found]
        return [NodeWithScore(node=node, score=1 / rank) for rank, node in enumerate(nodes, 1)]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await to_thread(self._retrieve, query_bundle)
