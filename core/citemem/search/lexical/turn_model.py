"""Whether a turn with a coding agent leans on earlier sessions, and on which messages."""

from __future__ import annotations

from bisect import bisect_left
from functools import reduce
from math import log, log1p
from operator import mul, or_
from typing import TYPE_CHECKING

from citemem import clock
from citemem.index.document import CALLS, FROM_TOOL, FROM_USER, length_of
from citemem.index.keys import CODE_BITS, SEQ_BITS
from citemem.search.lexical.weights import table

if TYPE_CHECKING:
    from citemem.protocols.index import Index
    from citemem.search.lexical.ranking import Place, Ranking

TURN_SIGNALS = (
    "bias",
    "held",  # the weight of the turn's terms in one of the best messages
    "held_in_view",  # the same, in a message that the model can still see
    "dwelt_on",  # how much the sessions that use the best message's terms go on using them
    "position",  # how long the session has been on these terms
)

_MOST_USES = 400
"""A term in more messages than this is the subject of no session."""
_LENGTH, _AGE = 1.0, 0.6
"""What a message gains for each e-fold of its length, and loses for each of its age in hours."""
_HOUR = 3600 * 10**6
_RECENT, _LATEST, _FULL_REPLY = 24 * _HOUR, 100, 30
"""The last report is sought this far back, among so many messages, and has so many terms."""


class AgentTurn:
    """A turn, beside the messages of its session that the model can still see."""

    def __init__(self, ranking: Ranking, index: Index) -> None:
        self._ranking, self._index = ranking, index
        self._in_view = _terms_in_view(ranking, index)

    @property
    def position(self) -> int:
        """How far into what the model can see the turn's terms last came up. 0 if they did not."""
        first = self._ranking.question.skipped.start
        return max(self._in_view) - first + 1 if self._in_view else 0

    def signals(self, messages: list[Place]) -> tuple[float, ...]:
        """The `TURN_SIGNALS`, for messages that are best first."""
        evidence = self._ranking.evidence
        return (
            1,
            evidence.unit * max([evidence.held(place.key).bit_count() for place in messages[:3]]),
            evidence.unit * max(map(int.bit_count, self._in_view.values()), default=0),
            self._dwelt_on(messages[0].key) / 2,
            log1p(self.position) / 3,
        )

    def background(self, messages: list[Place], count: int) -> list[Place]:
        """Work goes on from a full and recent account, of what the session has not covered yet."""
        evidence, traits = self._ranking.evidence, self._ranking.traits
        covered = reduce(or_, self._in_view.values(), 0)
        newest = max([traits[place.key][0] for place in messages])

        def worth(place: Place) -> float:
            at, _, shape, _, _ = traits[place.key]
            new = evidence.unit * (evidence.held(place.key) & ~covered).bit_count()
            length, age = log1p(length_of(shape)), log1p((newest - at) / _HOUR)
            return place.score + new + _LENGTH * length - _AGE * age

        best = sorted(messages, key=worth, reverse=True)[:count]
        report = None if covered else self._last_report()
        if report is None or report in [place.key for place in best]:
            return best
        return [*best[: count - 1], best[-1]._replace(key=report, repeats=1)]

    def _dwelt_on(self, key: int) -> float:
        """A subject fills a few sessions. A word that is as rare by chance is spread over many."""
        evidence = self._ranking.evidence
        held, total = evidence.held(key), 0.0
        for term, weight, postings, _, _ in self._ranking.matches.found:
            if held & evidence.term_bits[term] and len(postings) <= _MOST_USES:
                sessions = {posting >> CODE_BITS + SEQ_BITS for posting in postings}
                total += weight * log((len(postings) + 1) / (len(sessions) + 1))
        return total

    def _last_report(self) -> int | None:
        """The agent's latest full reply. A new session often takes up "this branch" from there."""
        question = self._ranking.question
        now = clock.micros(question.now)
        latest = self._index.during(now - _RECENT, now + 1, ["message"], _LATEST)
        traits = self._index.traits([key for key in latest if key not in question.skipped])
        for key in filter(traits.__contains__, latest):
            shape = traits[key][2]
            if not shape & (FROM_USER | FROM_TOOL | CALLS) and length_of(shape) >= _FULL_REPLY:
                self._ranking.traits[key] = traits[key]
                return key
        return None


def log_odds(signals: tuple[float, ...]) -> float:
    """By a fitted logistic model: above 0 if the turn's messages are worth showing."""
    return float(sum(map(mul, [table()["gate"][name] for name in TURN_SIGNALS], signals)))


def _terms_in_view(ranking: Ranking, index: Index) -> dict[int, int]:
    """The turn's terms, as `Evidence.term_bits`, in each message that the model can still see."""
    in_view, term_bits = ranking.question.skipped, ranking.evidence.term_bits
    held: dict[int, int] = {}
    for term, run in index.postings(list(term_bits), ["message"]).items() if in_view else ():
        start, end = (bisect_left(run, key << CODE_BITS) for key in (in_view.start, in_view.stop))
        for posting in run[start:end]:
            held[posting >> CODE_BITS] = held.get(posting >> CODE_BITS, 0) | term_bits[term]
    # A host may have logged the turn already, and it says nothing of itself.
    if held and ranking.evidence.share(held[max(held)]) >= 0.8:
        del held[max(held)]
    return held
