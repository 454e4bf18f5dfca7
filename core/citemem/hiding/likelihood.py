"""Whether a sentence is likely to give a claim away, by a linear score.

`python -m benchmarks.echoes DATA` fits the numbers in `weights.json`.
"""

import json
from functools import cache
from itertools import pairwise
from pathlib import Path

from citemem.hiding import vocabulary
from citemem.hiding.overlap import Overlap, relative_keys
from citemem.hiding.vocabulary import terms_of
from citemem.hiding.words import COMMONPLACE
from citemem.model.link import ClaimWord

FILE = Path(__file__).with_name("weights.json")
_LONG = 8
"""Letters. Longer words are rarer."""


def is_likely(overlap: Overlap, in_reply: bool) -> bool:
    weights = _weights()
    return sum(weights[name] * value for name, value in signals(overlap, in_reply).items()) > 0


def signals(overlap: Overlap, in_reply: bool) -> dict[str, float]:
    """An assistant that speaks of the user speaks from memory, so then one rare word is enough."""
    words, places, mentions = overlap.words, overlap.places, overlap.mentions
    by_assistant = overlap.role == "assistant"
    # A word of Chinese is about two characters.
    rarities = {word.key: _rarity(word) / (2 if word.pairs else 1) for word in places.values()}
    shared, claimed = (
        sum(word.weight * _rarity(word) for word in some)
        for some in (overlap.shared, overlap.claim.words)
    )
    # At the start of a clause, and in some scripts, a capital says nothing.
    capitals = {n: words[n].weight > 1 for n in places if n and words[n - 1].term}
    names = [
        word
        for n, word in places.items()
        if word.weight > 1 and not words[n].is_amount and (word.pairs or capitals.get(n, True))
    ]
    people = {b for a, b in pairwise(overlap.claim.words) if a.key in relative_keys()}
    rarest = max(map(_rarity, places.values()))
    after_mentions = [words[min(n + 1, len(words) - 1)].term for n in mentions]
    is_personal = not terms_of(vocabulary.MODAL).issuperset(after_mentions)
    return {
        "constant": 1,
        # What they have in common:
        "rare words": min(sum(rarities.values()), 3),
        "share of the claim": shared / (claimed + 0.1) if is_personal else 0,
        "a long word": max(_rarity(places[n]) * min(len(words[n].term) / _LONG, 1) for n in places),
        "a word in characters": by_assistant and any(word.pairs for word in places.values()),
        "a name": max(map(_rarity, names), default=0),
        "a relative's name": not people.isdisjoint(names),
        "lacks a name or number": any(word.weight > 1 for word in overlap.missing),
        # Where it comes from, and whom it is about:
        "replies to the claim": in_reply and by_assistant,
        "by the user": overlap.role == "user",
        "says you": by_assistant and bool(mentions),
        "says I": not by_assistant and bool(mentions),
        "only advises": bool(mentions) and not is_personal,
        "said of the user": rarest if overlap.is_said_of_user else 0,
        "follows a possessive": rarest if overlap.follows_possessive() else 0,
        "the assistant acts": by_assistant and any(w.term in ("i", "ill", "ive") for w in words),
        "opens with it": not mentions and not any(word.weight for word in words[: overlap.first]),
        # What else it says:
        "adds nothing": rarest if overlap.adds_nothing else 0,
        "other names": not mentions and any(w.weight > 1 and overlap.is_foreign(w) for w in words),
        "another subject": overlap.has_another_subject(),
        "another value": overlap.has_another_value,
    }


def _rarity(word: ClaimWord) -> float:
    """From 1 for a word that never came up by chance, to 0 for a commonplace one."""
    return max(1 - word.uses / COMMONPLACE, 0) ** 2


@cache
def _weights() -> dict[str, float]:
    fitted: dict[str, float] = json.loads(FILE.read_bytes())
    return fitted
