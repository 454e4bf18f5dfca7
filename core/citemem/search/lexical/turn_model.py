"""Whether a turn with a coding agent leans on earlier sessions, by a fitted logistic model."""

from __future__ import annotations

from bisect import bisect_left
from math import log, log1p
from operator import mul
from typing import TYPE_CHECKING

from citemem.index.keys import CODE_BITS
from citemem.search.lexical.weights import table

if TYPE_CHECKING:
    from citemem.protocols.index import Index
    from citemem.search.lexical.ranking import Place, Ranking

TURN_SIGNALS = (
    "bias",
    "held",  # the weight of the turn's terms in one of the best messages
    "held_in_view",  # the same, in a message that the model can still see
    "position",  # how long the session has been on these terms
    "terms",  # how many the turn has
    "asks",  # it ends in a question mark
)


def log_odds(ranking: Ranking, messages: list[Place], index: Index) -> float:
    """Above 0 if the `messages`, which are best first, are worth showing."""
    weights = [table()["gate"][name] for name in TURN_SIGNALS]
    return float(sum(map(mul, weights, turn_signals(ranking, messages, index))))


def turn_signals(ranking: Ranking, messages: list[Place], index: Index) -> tuple[float, ...]:
    question, evidence = ranking.question, ranking.evidence
    in_view = _weights_in_view(ranking, index)
    return (
        1,
        evidence.unit * max([evidence.held(place.key).bit_count() for place in messages[:3]]),
        max(in_view.values(), default=0),
        log1p(max(in_view) - question.skipped.start + 1) / 3 if in_view else 0,
        log(len(question.sought)),
        question.text.rstrip().endswith(("?", "？")),
    )


def _weights_in_view(ranking: Ranking, index: Index) -> dict[int, float]:
    """The weight of the turn's terms in each message that the model can still see."""
    in_view = ranking.question.skipped
    weights = {match.term: match.weight for match in ranking.matches.found}
    held: dict[int, list[float]] = {}
    for term, run in index.postings(weights, ["message"]).items() if in_view else ():
        start, end = (bisect_left(run, key << CODE_BITS) for key in (in_view.start, in_view.stop))
        for posting in run[start:end]:
            held.setdefault(posting >> CODE_BITS, []).append(weights[term])
    # A host may have logged the turn already, and it says nothing of itself.
    if held and len(held[max(held)]) >= 0.8 * len(weights):
        del held[max(held)]
    return {key: sum(each) for key, each in held.items()}
