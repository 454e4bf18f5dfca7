"""Scores messages by their own terms and their neighbours', 32 messages at a time.

To do so at the speed of C, a passage's scores are the 16-bit lanes of one integer. A posting adds
a kernel that covers its neighbours' lanes, and `bytes.translate` saturates all lanes at once.
"""

from __future__ import annotations

import struct
from bisect import bisect_left
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING

from citemem.index.document import ASKED, BRIEF, RAISED
from citemem.index.keys import CODE_BITS

if TYPE_CHECKING:
    from collections.abc import Callable

    from citemem.search.lexical.candidates import Run
    from citemem.search.lexical.weights import Weights

BITS = 5
_SIZE = 1 << BITS
_BEFORE, _AFTER = 4, 8
"""How far a term reaches."""
_WINDOW = _AFTER + _SIZE + _BEFORE << CODE_BITS
"""The range of the postings that reach a passage."""
_BYTES = 2 * _SIZE
_UNIT = 24
"""A lane's value for a stated term. All that one term can add to a lane must stay below 256."""
_FULL = 160
"""What the value saturates to. The rest of a byte is room for the passage's own score."""


def scores(
    runs: list[Run], seeds: list[int], weights: Weights, keep: int | None
) -> dict[int, float]:
    """The best `keep` scores that a term reaches in the passages around the seeds, or all."""
    kernels, saturate = _tables(weights)
    # The weights are scaled so that their sum, times a byte, fills a lane.
    scale = 256 / (sum([weight for weight, _ in runs]) or 1)
    firsts = list({key + step >> BITS << BITS for key in seeds for step in (0, 4)})
    lows = [first - _AFTER << CODE_BITS for first in firsts]
    totals, reached = [0] * len(firsts), [0] * len(firsts)
    for weight, run in runs:
        share, last = int(weight * scale), len(run) - 1
        for place, low in enumerate(lows):
            at = bisect_left(run, low, 0, last)
            mass = count = 0
            while at <= last and 0 <= (offset := run[at] - low) < _WINDOW:
                mass += kernels[offset]
                count += 1
                at += 1
            if count:
                totals[place] += share * saturate(mass, count)
                reached[place] |= mass
    unit = 1 / (_FULL * scale)
    layout = f"<{_SIZE * len(firsts)}H"
    lanes = struct.unpack(layout, b"".join([total.to_bytes(_BYTES, "little") for total in totals]))
    near = b"".join([mass.to_bytes(_BYTES, "little") for mass in reached])[::2]
    if keep is None:
        keys = [key for first in firsts for key in range(first, first + _SIZE)]
        return dict(zip(keys, map(unit.__mul__, lanes), strict=True))
    least = min(sorted(compress(lanes, near))[-keep:], default=0)
    places = [place for place in compress(range(len(lanes)), near) if lanes[place] >= least]
    return {firsts[place >> BITS] + place % _SIZE: lanes[place] * unit for place in places}


def strengths(weights: Weights) -> tuple[float, ...]:
    """What each code is worth to the text itself."""
    return weights.alike, 0.3, 0.6, 1, weights.asked, 1, 1


def _lent(code: int, weights: Weights) -> list[float]:
    """What a term is worth to each message that it reaches, in order."""
    own, before, after = strengths(weights)[code], weights.before, weights.after
    asked = code in (ASKED, RAISED)
    far = weights.far * (code == BRIEF)
    earlier = [far, far, before, before]
    later = [after + weights.answer * asked, after, max(after / 3, far), after / 2, *[far] * 4]
    reach = 1 if asked else own
    return [*(reach * each for each in earlier), own, *(reach * each for each in later)]


@lru_cache(maxsize=4)
def _tables(weights: Weights) -> tuple[list[int], Callable[[int, int], int]]:
    """What each posting in the window adds to a passage, and what saturates one term's lanes."""
    kernels = [0] * _WINDOW
    for code in range(len(strengths(weights))):
        lent = _lent(code, weights)
        kernel = sum(round(_UNIT * share) << 16 * lane for lane, share in enumerate(lent))
        for place in range(_WINDOW >> CODE_BITS):
            placed = kernel << 16 * place >> 16 * (_BEFORE + _AFTER)
            kernels[place << CODE_BITS | code] = placed & (1 << 8 * _BYTES) - 1
    half = weights.saturation * _UNIT
    curve = bytes(round(_FULL * mass / (mass + half)) for mass in range(256))
    every_lane = int.from_bytes(b"\1\0" * _SIZE, "little")

    @lru_cache(maxsize=4096)
    def saturate(mass: int, count: int) -> int:
        lanes = int.from_bytes(mass.to_bytes(_BYTES, "little").translate(curve), "little")
        shared = round(_FULL * weights.passage * count / (count + 1))
        return lanes + every_lane * min(shared, 255 - _FULL)

    return kernels, saturate
