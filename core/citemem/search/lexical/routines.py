"""What a routine reported, such as the weather or a price. It is out of date by the next run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem import clock
from citemem.index.document import CALLS, FROM_TOOL, FROM_USER, length_of
from citemem.index.wording import wording_term

if TYPE_CHECKING:
    from citemem.index.keys import Traits
    from citemem.protocols.index import Index
    from citemem.search.lexical.ranking import Place, Ranking

OFTEN = 3
"""What was said or called so many times is a routine."""
_DAY = 24 * 3600 * 10**6
_SHORT_REPLY = 30
"""In terms. A longer reply does more than pass on what a tool returned."""
_BEFORE = 5
"""A reply's call is sought among so many messages before it."""


def old_readings(ranking: Ranking, places: list[Place], index: Index) -> set[int]:
    """The short replies, over a day old, that pass on the result of a call that is often made."""
    question = ranking.question
    replies = [
        place.key
        for place in places
        if _is_old_and_short(ranking.traits[place.key], clock.micros(question.now))
        and place.key not in question.dated
    ]
    if not replies:
        return set()
    before = index.traits({key - step for key in replies for step in range(1, _BEFORE + 1)})
    calls = {key: call for key in replies if (call := _call_behind(key, before))}
    runs = index.postings(set(calls.values()), ["message"]) if calls else {}
    return {key for key, call in calls.items() if len(runs.get(call, ())) >= OFTEN}


def _is_old_and_short(traits: Traits, now: int) -> bool:
    at, _, shape, _, _ = traits
    return not shape & FROM_USER and length_of(shape) < _SHORT_REPLY and now - at > _DAY


def _call_behind(reply: int, traits: dict[int, Traits]) -> str | None:
    """The `wording_term` of the call that opened the reply's turn, if its results lead up to it."""
    key = reply - 1
    while key in traits and traits[key][2] & FROM_TOOL:
        key -= 1
    is_call = key in traits and traits[key][2] & CALLS
    is_only_step = key - 1 in traits and traits[key - 1][2] & FROM_USER
    return wording_term(traits[key][4]) if is_call and is_only_step else None
