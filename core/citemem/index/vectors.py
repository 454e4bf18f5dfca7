"""Searching stored vectors, for both stores, which add only their SQL."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

P = TypeVar("P", bound=Hashable)
"""A store's value for a partition: a project and a kind."""

MODELS_KEPT = 3
"""More than one, so that programs with different embedders can share a store."""
SKETCH_BATCH = 4096

_LIKELY_PER_WANTED = 6
_LIKELY_NUMBERS = 200 * 384
"""How many numbers to read at least. Sketches of few dimensions are vague, so more are checked."""


class Embedded(NamedTuple):
    """One document's vectors, in the two forms that `quantised.py` describes."""

    sketch: bytes
    numbers: bytes


class ModelState(NamedTuple):
    """What tells a process whether its copy of one user's sketches is current."""

    token: str
    """Random, and new whenever the model's vectors start afresh."""
    last_row: int
    """Each save gives its documents greater rows than any before."""
    removals: int


class StoredVectors(ABC, Generic[P]):
    """What one scope sees of one model's vectors, within one read."""

    def __init__(self, model: ModelState | None) -> None:
        self.model = model
        """None until the model's first vector is saved."""
        self._known: dict[bytes, dict[int, float]] = {}

    def nearest(self, vector: bytes, kinds: Collection[str], limit: int) -> dict[int, float]:
        import numpy as np

        from citemem.index import sketches

        if self.model is None:
            return {}
        query = np.frombuffer(vector, "<f4")
        count = max(_LIKELY_PER_WANTED * limit, _LIKELY_NUMBERS // len(query))
        rows = sketches.current(self, self.model, len(query)).likely_rows(
            query, lambda partition: self.sees(partition, kinds), count
        )
        found = self._compare(vector, self.numbers_of_rows(sorted(rows)))
        return {key: found[key] for key in sorted(found, key=found.__getitem__)[-limit:]}

    def products(self, vector: bytes, keys: Collection[int]) -> dict[int, float]:
        if self.model is None:
            return {}
        known = self._known.setdefault(vector, {})
        if unknown := sorted([key for key in keys if key not in known]):
            self._compare(vector, self.numbers_of_keys(unknown))
        return {key: known[key] for key in keys if key in known}

    def _compare(self, vector: bytes, stored: Sequence[tuple[int, bytes]]) -> dict[int, float]:
        import numpy as np

        from citemem.index.quantised import best_products

        found: dict[int, float] = {}
        for start in range(0, len(stored), SKETCH_BATCH):
            keys, numbers = zip(*stored[start : start + SKETCH_BATCH], strict=True)
            products = best_products(np.frombuffer(vector, "<f4"), numbers)
            found.update(zip(keys, products, strict=True))
        self._known.setdefault(vector, {}).update(found)
        return found

    @abstractmethod
    def sees(self, partition: P, kinds: Collection[str]) -> bool:
        """Whether the partition is in scope and of one of these kinds."""

    @abstractmethod
    def rows(self) -> Iterable[int]:
        """The rows of all the model's vectors, in any scope."""

    @abstractmethod
    def sketches_after(self, row: int) -> Iterable[Sequence[tuple[P, int, bytes]]]:
        """The partition, row and sketch of each later row, in any scope, in batches."""

    @abstractmethod
    def numbers_of_rows(self, rows: Sequence[int]) -> Sequence[tuple[int, bytes]]:
        """The key and numbers of those that exist."""

    @abstractmethod
    def numbers_of_keys(self, keys: Sequence[int]) -> Sequence[tuple[int, bytes]]:
        """The key and numbers of those that are in scope and have vectors."""
