"""Which keys of the index pass a filter."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Set
from itertools import chain
from math import prod
from typing import TYPE_CHECKING

from citemem.index.keys import CODE_BITS

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, KeysView, Sequence

    from citemem.index.filters import Filter
    from citemem.protocols.index import Index

_Runs = list["Sequence[int]"]
ALL = 2**31 - 1
"""More keys than an index has."""
_NARROW = 0.08
"""If a greater share passes, the best of all candidates hold enough that do."""
_CHEAP_TO_LIST = 0.15
"""A condition that so small a share passes is quicker to list than to search around."""
_MOST_LISTED = 0.35
"""Listing a greater share of the keys takes about as long as a search."""
_MOST_RUNS = 4
"""More runs than this are quicker to merge than to look in one by one."""
_LOOKUP_COST = 6
"""How many postings can be read in the time that it takes to find one by bisection."""
_TIME_COST = 4
"""How many keys of a period can be listed in the time that it takes to look up one key's time."""
_MANY = 300
"""Before the times of more keys than this are looked up, listing the period is tried."""
_SAMPLE = 30


class Selection:
    """Listing the keys takes time in proportion to how many pass, so they can be tested instead."""

    def __init__(
        self, index: Index, filter: Filter, kinds: Collection[str], without: Set[int] = frozenset()
    ) -> None:
        self._index, self._kinds, self._without = index, kinds, without
        self.span = filter.span
        runs = index.postings(set[str]().union(*filter.groups), kinds) if filter.groups else {}
        groups = ([runs[term] for term in group if term in runs] for group in filter.groups)
        self._groups = sorted(map(_fewer_runs, groups), key=_length)
        self.keys: set[int] | None = None
        """All that pass, once they have been listed."""
        self._range = 0, 0
        """The least and the greatest of them."""
        self.share = 1.0
        """About what share of all keys pass, if `list_if_narrow` had the means to tell."""

    def list_keys(self) -> set[int] | None:
        """None if the filter has no condition."""
        if self.keys is None and not self._list_by_terms():
            self._list_by_time(ALL)
        return self.keys

    def list_if_narrow(self, size: int) -> bool:
        """Lists the keys if few of these `size` documents are likely to pass."""
        if not self._groups:
            return self._list_by_time(int(size * _CHEAP_TO_LIST))
        shares, in_period = [_length(runs) / size for runs in self._groups], self._share_in_period()
        self.share = prod(shares) * in_period
        if min(shares[0], in_period) > (_MOST_LISTED if self.share <= _NARROW else _CHEAP_TO_LIST):
            return False
        by_time = self.span and in_period < _TIME_COST * prod(shares)
        return (by_time and self._list_by_time(int(size * _MOST_LISTED))) or self._list_by_terms()

    def passing(self, keys: Collection[int]) -> Collection[int]:
        if self.keys is None and len(keys) > _MANY:
            self._list_by_time(_TIME_COST * len(keys))
        kept = self.passing_but_for_time(keys)
        return self._in_span(kept) if self.keys is None else kept

    def passing_but_for_time(self, keys: Collection[int]) -> Collection[int]:
        """For a caller that will learn their times anyway."""
        if self.keys is not None:
            return self.keys.intersection(keys)
        return self._with_terms(keys, self._groups)

    def postings_of_passing(self, run: Sequence[int]) -> list[int]:
        """Call `list_keys` first."""
        if self.keys is None:
            return [posting for posting in run if posting >> CODE_BITS not in self._without]
        return sorted(_postings_of(self.keys, _between(run, *self._range)))

    def _share_in_period(self) -> float:
        """Of a sample of the keys with the rarest terms. Counting would cost as much as listing."""
        runs = self._groups[0]
        step = max(_length(runs) // _SAMPLE, 1)
        keys = [posting >> CODE_BITS for run in runs for posting in run[::step]]
        return len(self._in_span(keys)) / len(keys) if keys else 0

    def _list_by_terms(self) -> bool:
        if self._groups:
            keys = self._with_terms(_keys_in(self._groups[0]), self._groups[1:])
            self._keep_listed(self._in_span(keys))
        return self.keys is not None

    def _list_by_time(self, most: int) -> bool:
        dated = self._index.all_during(*self.span, self._kinds, most) if self.span else None
        if dated and self._groups:
            # Sessions are mostly numbered in order of time, so a period spans few of the postings.
            ends = min(dated), max(dated)
            dated = list(_keys_in(_between(run, *ends) for run in self._groups[0]) & dated)
        if dated is not None:
            self._keep_listed(self._with_terms(dated, self._groups[1:]))
        return self.keys is not None

    def _keep_listed(self, keys: Collection[int]) -> None:
        self.keys, self._range = set(keys), (min(keys, default=0), max(keys, default=0))

    def _with_terms(self, keys: Collection[int], groups: list[_Runs]) -> Collection[int]:
        if self._without:
            keys = [key for key in keys if key not in self._without]
        for runs in groups:
            keys = _keys_in([_postings_of(keys, run) for run in runs])
        return keys

    def _in_span(self, keys: Collection[int]) -> Collection[int]:
        if not self.span or not keys:
            return keys
        start, end = self.span
        return [key for key, traits in self._index.traits(keys).items() if start <= traits[0] < end]


def _keys_in(runs: Iterable[Sequence[int]]) -> KeysView[int]:
    # Keys have much the same low bits, which slows a dict less than a set.
    return {posting >> CODE_BITS: None for run in runs for posting in run}.keys()


def _between(run: Sequence[int], first: int, last: int) -> Sequence[int]:
    return run[bisect_left(run, first << CODE_BITS) : bisect_left(run, last + 1 << CODE_BITS)]


def _postings_of(keys: Collection[int], run: Sequence[int]) -> list[int]:
    if _LOOKUP_COST * len(keys) > len(run):
        wanted = keys if isinstance(keys, Set) else set(keys)
        return [posting for posting in run if posting >> CODE_BITS in wanted]
    last = len(run) - 1
    return [
        posting
        for key in keys
        if (posting := run[bisect_left(run, key << CODE_BITS, 0, last)]) >> CODE_BITS == key
    ]


def _fewer_runs(runs: _Runs) -> _Runs:
    return [sorted(chain(*runs))] if len(runs) > _MOST_RUNS else runs


def _length(runs: _Runs) -> int:
    return sum(map(len, runs))
