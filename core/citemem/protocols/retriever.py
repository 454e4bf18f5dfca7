"""What a retriever is asked, and what it must do."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from citemem.model.entry import Hit

if TYPE_CHECKING:
    from datetime import datetime

    from citemem.index.filters import Filter
    from citemem.protocols.store import Reader


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """Plain text, never syntax."""
    kinds: Collection[str]
    limit: int
    now: datetime
    """What "last week" is counted from."""
    keywords: Sequence[str] = ()
    """The same query as separate keywords, when the caller gave it so."""
    skip: tuple[str, int] | None = None
    """A session, and the `seq` from which the model can still see its messages."""
    for_recall: bool = False
    """The hits go into a prompt unasked, so it is better to return none than weak ones."""
    wait: bool = False
    """No turn is held up, so an embedder's whole backlog is worth waiting for."""
    filter: Filter | None = None
    """The reader then holds only what `filter.passes`, and other hits are dropped."""
    share_passing: float = 1
    """About what share of the postings that the reader then gives will turn out to pass."""


Reranker = Callable[[str, list[Hit]], Iterable[Hit] | Iterable[float]]
"""Given a query's text and hits: the hits to keep, best first, or else a score for each hit."""


class Retriever(Protocol):
    def search(self, query: Query, reader: Reader) -> Sequence[Hit]:
        """At most `query.limit` hits, best first."""


class PreparingRetriever(Retriever, Protocol):
    """A retriever with slow work to do, such as embedding the query."""

    def prepare(self, store: Any, query: Query) -> None:
        """Runs before each `search`, outside any lock. `store` is the scope's `ScopedStore`."""
