"""Lets a user's function put the hits in another order."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from citemem.errors import InvalidInput
from citemem.model.entry import Entry, Hit
from citemem.model.message import Message

if TYPE_CHECKING:
    from citemem.protocols.retriever import Query, Reranker

Identity = tuple[str | None, str]

_FEWEST_OFFERED = 30


def widened(query: Query) -> Query:
    """The query that finds the hits for a reranker to choose among."""
    return replace(query, limit=max(3 * query.limit, _FEWEST_OFFERED))


def reranked(reranker: Reranker, text: str, hits: list[Hit]) -> list[Hit]:
    """The reranker's choice among the hits. It can add none, so it cannot leak another scope's."""
    reply: Any = reranker(text, list(hits))
    try:
        answers = list(reply)
        if all(isinstance(answer, Entry | Message) for answer in answers):
            offered = set(map(identity, hits))
            chosen = {identity(hit): hit for hit in answers}
            return [hit for name, hit in chosen.items() if name in offered]
        pairs = list(zip(map(float, answers), hits, strict=True))
    except (TypeError, ValueError):
        raise InvalidInput(
            "A reranker returns the hits to keep, best first, or one number for each hit. "
            f"For {len(hits)} hits it returned {reply!r:.80}."
        ) from None
    pairs.sort(key=lambda pair: -pair[0])
    return [with_score(hit, score) for score, hit in pairs]


def with_score(hit: Hit, score: float) -> Hit:
    """A message is changed in place, since a copy would lose its link to `Message.whole`."""
    if hit.kind != "message":
        return replace(hit, score=score)
    hit.score = score
    return hit


def identity(hit: Hit) -> Identity:
    return hit.project, hit.ref if hit.kind == "message" else hit.key
