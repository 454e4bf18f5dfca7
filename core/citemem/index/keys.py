"""How the index numbers its documents and packs its postings."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TypeAlias

SEQ_BITS = 24
"""A key of the index is `number << SEQ_BITS | seq`, so neighbouring messages have neighbouring
keys. Each session has a number, and each entry has one to itself, with a `seq` of 0."""
SEQ_MASK = (1 << SEQ_BITS) - 1
CODE_BITS = 5
"""A posting is `key << CODE_BITS | code`, with the code that `Document.terms` gives the term."""
CODE_MASK = (1 << CODE_BITS) - 1
Keep: TypeAlias = Callable[[Collection[int]], Collection[int]]
"""Of some keys, those that pass a filter."""
Traits: TypeAlias = tuple[int, int, int, str, int]
"""A `Document`'s `at`, `origin`, `shape`, `speaker` and `wording`."""
