"""Grouping, packing and counting postings. The stores add only their SQL.

A *run* is the postings of one term, packed as little-endian 64-bit integers. A store keeps one run
for each term, partition and block, so that a search reads few rows however many documents match,
and a write rewrites only small ones.
"""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import reduce
from typing import Generic, NamedTuple, TypeVar

from citemem.index.document import Document
from citemem.index.keys import CODE_BITS

P = TypeVar("P")

_POSTING_BYTES = 8
_FEW = 50
"""Up to this many postings are quicker to insert one by one than to sort in."""


class Placed(NamedTuple, Generic[P]):
    """A document, and where a store keeps it."""

    key: int
    partition: P
    """The store's value for the document's project and kind."""
    block: int
    document: Document


def runs(documents: Iterable[Placed[P]]) -> dict[tuple[P, int], dict[str, bytes]]:
    """The documents' runs, by partition and block and then by term, in the documents' order."""
    grouped: dict[tuple[P, int], dict[str, bytearray]] = defaultdict(lambda: defaultdict(bytearray))
    for key, partition, block, document in documents:
        by_term, terms = grouped[partition, block], document.terms
        packed = {code: pack([key << CODE_BITS | code]) for code in set(terms.values())}
        for term, code in terms.items():
            by_term[term] += packed[code]
    return {
        group: {term: bytes(by_term[term]) for term in sorted(by_term)}
        for group, by_term in grouped.items()
    }


def tallies(documents: Iterable[Placed[P]]) -> Counter[tuple[str, P]]:
    """How many of the documents carry each label, in each partition."""
    return Counter((label, each.partition) for each in documents for label in each.document.labels)


def pack(postings: Iterable[int]) -> bytes:
    numbers = array("q", postings)
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers.tobytes()


def unpack(run: bytes) -> array[int]:
    numbers = array("q", run)
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers


def extended(run: bytes, added: bytes) -> bytes:
    """Two ascending runs as one."""
    last, first = run[-_POSTING_BYTES:], added[:_POSTING_BYTES]
    if int.from_bytes(last, "little") < int.from_bytes(first, "little"):
        return run + added
    return pack(merged([run, added]))


def without(run: bytes, keys: Container[int]) -> bytes:
    """The run, less the postings of these keys."""
    return pack([posting for posting in unpack(run) if posting >> CODE_BITS not in keys])


def merged(ascending_runs: Sequence[bytes]) -> array[int]:
    """The postings of one or more ascending runs, ascending."""
    if len(ascending_runs) == 1:
        return unpack(ascending_runs[0])
    return reduce(_merged_pair, map(unpack, ascending_runs))


def _merged_pair(one: array[int], other: array[int]) -> array[int]:
    """Runs seldom overlap much, so only that stretch is sorted. The arguments are used up."""
    first, second = (one, other) if one[0] < other[0] else (other, one)
    start = bisect_left(first, second[0])
    few, many = sorted([first[start:], second], key=len)
    if len(few) > _FEW:
        many = array("q", sorted(few + many))
    else:
        for posting in few:
            insort(many, posting)
    first[start:] = many
    return first
