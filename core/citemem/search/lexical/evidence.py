"""The first stage: which of a question's terms each entry and message holds, and how.

For speed, all of that is one integer for each key, used as a weighted set. A term owns a number of
bits in proportion to its weight, so `a | b` is what either of two messages holds, `a & ~b` is what
only the first does, and `bit_count()` is the weight of the result. A weak mention sets only some
of the term's bits.

The integer has four *planes* of `PLANE` bits, each such a set.
"""

from __future__ import annotations

from bisect import bisect_left
from functools import cache
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from citemem.index import document
from citemem.index.keys import CODE_BITS, CODE_MASK

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from citemem.search.query.analysis import Question
    from citemem.search.query.matches import Match

PLANE = 60
HELD, STRENGTH, ASKED, FIRST_HAND = ((1 << PLANE) - 1 << n * PLANE for n in range(4))
"""The terms that it holds; how strongly; those that it asks about;
and again those that it holds, if it is an entry or the user's, so that long replies do not crowd
these out of the candidates."""

_FEWEST_SEEDS = 30
_REACH = 4
"""How far around the best keys a common term is looked up."""
_ALIKE = 0.75
"""The share of a term's bits that a similar term sets, rounded down."""
_BUDGET = 700
"""How many postings of prose are read in full. Commoner terms are looked up near the best keys."""
_ASSISTANT_BUDGET = 2000
"""The least with an assistant, whose long replies make most terms common."""
_TRAFFIC_BUDGET = 200
_ENOUGH_READ, _OVERDRAFT = PLANE // 3, 6
"""Until terms with so many bits have been read in full, the budget is so many times larger."""
_PROBE_COST = 4
"""How many postings can be read in the time that it takes to look near one key."""


class Evidence(NamedTuple):
    prose: dict[int, int]
    """The planes of each key that holds a term."""
    contenders: dict[int, int]
    """A part of `prose` that is sure to hold the seeds, at the depth that `gather` was given."""
    traffic: dict[int, int]
    """The same as `prose` for tool calls and output."""
    unit: float
    """The weight of one bit."""
    whole_terms: int
    """The last of each term's bits in `HELD`, which only the term itself sets."""
    term_bits: dict[str, int]
    """Each term's bits in `HELD`."""

    def held(self, key: int) -> int:
        """The `HELD` plane of a key's prose and traffic together."""
        return (self.prose.get(key, 0) | self.traffic.get(key, 0)) & HELD

    def share(self, planes: int) -> float:
        """The share of the question's weight that the `HELD` plane has."""
        return (planes & HELD).bit_count() / (self.whole_terms.bit_length() or 1)


_Run: TypeAlias = "tuple[Sequence[int], list[int], int]"
"""A term's postings, its `_planes_by_code`, and where its bits start in each plane."""


class _Regions(NamedTuple):
    """Ranges of postings, in order and apart."""

    starts: list[int]
    ends: list[int]


def seed_count(depth: int) -> int:
    """How many of so many candidates are chosen for their own terms, rather than a neighbour's."""
    return max(depth * 2 // 3, min(depth, _FEWEST_SEEDS))


def gather(question: Question, matches: Sequence[Match], depth: int, *, alone: bool) -> Evidence:
    """The evidence, which is complete at least around the seeds of `depth` candidates.

    Unless the terms are `alone`, an embedder finds candidates too, so less has to be read.
    """
    # Rounding adds less than a bit to each of at most `MOST_TERMS`, so the terms fit in a plane.
    unit = sum([match.weight for match in matches]) / (PLANE - len(matches)) or 1
    prose, traffic, term_bits, offset, whole_terms = [], [], {}, 0, 0
    # An agent's reply has the answer more often than the user's request does.
    favours_user = not (question.with_agent or question.between_people)
    for match in matches:
        width = max(1, int(match.weight / unit + 0.4))
        planes_by_code = _planes_by_code(width, favours_user)
        if match.prose:
            prose.append((match.prose, planes_by_code, offset))
        if match.traffic:
            traffic.append((match.traffic, planes_by_code, offset))
        for run in match.alike:
            prose.append((run, _planes_by_code(int(width * _ALIKE), favours_user), offset))
        term_bits[match.term] = (1 << width) - 1 << offset
        offset += width
        whole_terms |= 1 << offset - 1
    # In a larger store more texts match by chance, so more have to be looked at.
    effort = min(max(question.size / (10_000 if alone else 20_000), 1), 16)
    least = 0 if question.between_people else _ASSISTANT_BUDGET
    return Evidence(
        *_read(prose, _BUDGET * effort, least, seed_count(depth), question.dated),
        _read(traffic, _TRAFFIC_BUDGET * effort, 0, depth // 8, ())[0],
        unit,
        whole_terms,
        term_bits,
    )


def _read(
    runs: list[_Run], budget: float, least: int, depth: int, dated: Sequence[int]
) -> tuple[dict[int, int], dict[int, int]]:
    """Each key's planes, and those of the contenders for the best `depth` places.

    It reads the rarest terms in full, and the others only around the best keys and the dated.
    """
    found: dict[int, int] = {}
    regions, contenders = None, []
    postings_read = terms_read = 0
    for postings, planes_by_code, offset in sorted(runs, key=lambda run: len(run[0])):
        postings_read += len(postings)
        # While most of the question is unread, the best keys so far may not be the best.
        allowed = budget if terms_read.bit_count() >= _ENOUGH_READ else _OVERDRAFT * budget
        if postings_read <= max(allowed, least) or len(found) < depth:
            terms_read |= (planes_by_code[0] & HELD) << offset
        elif len(postings) > _PROBE_COST * depth // 2:
            if not regions:
                contenders = _best(found, depth)
                regions = _regions([*contenders, *dated])
            if len(postings) > _PROBE_COST * len(regions.starts):
                postings = _within(postings, regions)
            contenders += [posting >> CODE_BITS for posting in postings]
        _add(found, postings, planes_by_code, offset)
    return found, {key: found[key] for key in contenders} if regions else found


def _add(found: dict[int, int], postings: Sequence[int], table: list[int], offset: int) -> None:
    if len(postings) > len(table):  # it is then quicker to shift the table
        table, offset = [planes << offset for planes in table], 0
    for posting in postings:
        planes = table[posting & CODE_MASK]
        if offset:
            planes <<= offset
        # Most keys are new, and so need only one look-up.
        if (known := found.setdefault(posting >> CODE_BITS, planes)) is not planes:
            found[posting >> CODE_BITS] = known | planes


def heaviest(found: dict[int, int], count: int) -> dict[int, int]:
    """How many bits some keys have: the `count` with the most, all that tie, and a few more."""
    # Keys with the rarest terms come first, and few of the later ones reach the best of those.
    weights = list(map(int.bit_count, found.values()))
    least = sorted(weights[: 4 * count])[-count] if len(weights) > count else 0
    return {key: bits for key, bits in zip(found, weights, strict=True) if bits >= least}


def _best(found: dict[int, int], count: int) -> list[int]:
    """The keys with the most bits, and all that tie with the last."""
    weights = heaviest(found, count)
    least = sorted(weights.values())[-count]
    return [key for key, weight in weights.items() if weight >= least]


def _regions(keys: Iterable[int]) -> _Regions:
    """Where the postings of these keys and their neighbours would be."""
    starts: list[int] = []
    ends: list[int] = []
    for key in sorted(keys):
        start, end = key - _REACH << CODE_BITS, key + _REACH + 1 << CODE_BITS
        if ends and start <= ends[-1]:
            ends[-1] = end
        else:
            starts.append(start)
            ends.append(end)
    return _Regions(starts, ends)


def _within(postings: Sequence[int], regions: _Regions) -> list[int]:
    found, size = [], len(postings)
    firsts = map(bisect_left, repeat(postings), regions.starts)
    for at, end in zip(firsts, regions.ends, strict=True):
        while at < size and (posting := postings[at]) < end:
            found.append(posting)
            at += 1
    return found


@cache
def _planes_by_code(width: int, favours_user: bool) -> list[int]:
    """For a term of this many bits, what a posting with each code adds to the planes."""

    def bits(share: float) -> int:
        return (1 << int(width * share + 0.4)) - 1

    held = bits(1)
    strengths = [bits(level / document.STRONGEST) for level in range(document.STRONGEST + 1)]
    first_hand = held << 3 * PLANE if favours_user else 0
    # Each flag of a code doubles the table, in the order of their bits.
    table = [held | strength << PLANE for strength in strengths]
    table += [planes | (planes & STRENGTH) << PLANE for planes in table]
    return table + [planes | first_hand for planes in table]
