"""Splitting many entries into requests, so that each is with those that are most like it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import fsum, log, sqrt

_NEIGHBOURS = 3
_CANDIDATES = 12
"""How many of an entry's likeliest matches are compared with it in all their words."""
_COMPARED_PER_WORD = 50
"""On each side of an entry, among those that have the word. This keeps the time linear."""
_WORDS_COMPARED = 8
"""An entry's rarest."""


def groups(words: Sequence[set[str]], costs: Sequence[float], room: float) -> list[list[int]]:
    """Every position once, in groups that cost at most `room`, with likely pairs side by side."""
    cluster_of = [[position] for position in range(len(words))]
    cost_of = list(costs)  # a cluster's is at its first member's position
    # Each entry's best match comes before anyone's second best, so that it still finds room.
    for _, _, one, other in sorted(_likely_pairs(words)):
        small, large = sorted((cluster_of[one], cluster_of[other]), key=len)
        if small is not large and cost_of[small[0]] + cost_of[large[0]] <= room:
            cost_of[large[0]] += cost_of[small[0]]
            large += small
            for position in small:
                cluster_of[position] = large
    packed: list[list[int]] = []
    used = 0.0
    for cluster in sorted({c[0]: c for c in cluster_of}.values(), key=len, reverse=True):
        if not packed or used + cost_of[cluster[0]] > room:
            packed.append([])
            used = 0.0
        packed[-1] += sorted(cluster)
        used += cost_of[cluster[0]]
    return packed


def _likely_pairs(words: Sequence[set[str]]) -> Iterator[tuple[int, float, int, int]]:
    """For each entry's best matches: the rank, the negated likeness, and the two positions."""
    counts = Counter(word for some in words for word in some)
    weights = {word: log(1 + len(words) / count) for word, count in counts.items()}
    lengths = [sqrt(fsum(weights[word] for word in some)) for some in words]

    def likeness(one: int, other: int) -> float:
        shared = fsum(weights[word] for word in words[one] & words[other])
        return shared / lengths[one] / lengths[other]

    rarest = [
        sorted((w for w in some if counts[w] > 1), key=lambda w: (counts[w], w))[:_WORDS_COMPARED]
        for some in words
    ]
    # In this order, entries with the same rare words are close to each other in every list.
    holders: dict[str, list[int]] = defaultdict(list)
    places: list[list[int]] = [[] for _ in words]
    for position in sorted(range(len(words)), key=rarest.__getitem__):
        for word in rarest[position]:
            places[position].append(len(holders[word]))
            holders[word].append(position)
    for one, own in enumerate(rarest):
        shared: dict[int, float] = defaultdict(float)
        for word, at in zip(own, places[one], strict=True):
            for other in holders[word][max(at - _COMPARED_PER_WORD, 0) : at + _COMPARED_PER_WORD]:
                shared[other] += weights[word]
        shared.pop(one, None)
        candidates = nlargest(_CANDIDATES, shared, key=shared.__getitem__)
        scored = ((likeness(one, other), other) for other in candidates)
        for rank, (score, other) in enumerate(nlargest(_NEIGHBOURS, scored)):
            yield rank, -score, one, other
