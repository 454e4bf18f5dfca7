"""The default retriever."""

from __future__ import annotations

from math import log
from typing import TYPE_CHECKING

from citemem.retrievers.protocol import CODE_BITS, SEQ_BITS
from citemem.retrievers.terms import content_terms, keyword_term

if TYPE_CHECKING:
    from citemem.model import Hit
    from citemem.retrievers.protocol import Query
    from citemem.stores.protocol import Reader


class Ranked:
    """Ranks entries and messages by the query's terms, with no model."""

    def search(self, query: Query, reader: Reader) -> list[Hit]:
        index = reader.index
        size = sum(index.tally(query.kinds).values())
        wanted = content_terms(query.text) | set(map(keyword_term, [query.text, *query.keywords]))
        scores: dict[int, float] = {}
        for _, postings in sorted(index.postings(wanted, query.kinds).items()):
            weight = log(1 + size / len(postings))
            for posting in postings:
                key = posting >> CODE_BITS
                scores[key] = scores.get(key, 0) + weight
        if query.skip and (number := index.number(query.skip[0])) is not None:
            seen = range(number << SEQ_BITS | max(query.skip[1], 1), number + 1 << SEQ_BITS)
            scores = {key: score for key, score in scores.items() if key not in seen}
        traits = index.traits(scores)
        best = sorted(traits, key=lambda key: (scores[key], traits[key][:2], key), reverse=True)
        hits = index.hits(best[: query.limit])
        return [hits[key] for key in best if key in hits]
