"""Searching stored vectors, for both stores, which add only their SQL."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from citemem.index.keys import Keep

if TYPE_CHECKING:
    from citemem.index.quantised import Floats

P = TypeVar("P", bound=Hashable)
"""A store's value for a partition: a project and a kind."""

MODELS_KEPT = 3
"""More than one, so that programs with different embedders can share a store."""
BATCH = 4096
"""How many documents' sketches or numbers are read at once."""

_LIKELY_PER_WANTED = 2
_LIKELY_NUMBERS = 120 * 384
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


class StoredVectors(ABC, Generic[P]):
    """What one scope sees of one model's vectors, within one read."""

    def __init__(self, model: ModelState | None) -> None:
        self.model = model
        """None until the model's first vector is saved."""
        self._known: dict[bytes, dict[int, float]] = {}
        """The products so far, by query."""

    def nearest(
        self, vector: bytes, kinds: Collection[str], limit: int, keep: Keep | None = None
    ) -> dict[int, float]:
        import numpy as np

        from citemem.index import sketches

        if self.model is None:
            return {}
        query = np.frombuffer(vector, "<f4")
        count = max(_LIKELY_PER_WANTED * limit, _LIKELY_NUMBERS // len(query))
        held = sketches.current(self, self.model, len(query))
        found: dict[int, float] = {}
        # The parts of one long document, or documents that have gone, may take many places.
        for likely in held.likely_keys(query, lambda partition: self.sees(partition, kinds), count):
            keys = keep(likely) if keep else likely
            found = self.products(vector, keys)
            if 2 * len(found) < len(keys):
                sketches.discard(self.model)
            if len(found) >= 2 * limit:
                break
        return {key: found[key] for key in sorted(found, key=found.__getitem__)[-limit:]}

    def products(self, vector: bytes, keys: Collection[int]) -> dict[int, float]:
        known = self._known.setdefault(vector, {})
        unknown = [key for key in keys if key not in known]
        for start in range(0, len(unknown), BATCH):
            known |= self.closest_parts(vector, unknown[start : start + BATCH])[0]
        return {key: known[key] for key in keys if key in known}

    def closest_parts(
        self, vector: bytes, keys: Collection[int]
    ) -> tuple[dict[int, float], Floats]:
        import numpy as np

        from citemem.index import quantised

        stored = dict(self.numbers(sorted(keys))) if self.model else {}
        products, parts = quantised.closest_parts(np.frombuffer(vector, "<f4"), stored.values())
        return dict(zip(stored, products, strict=True)), parts

    @abstractmethod
    def sees(self, partition: P, kinds: Collection[str]) -> bool:
        """Whether the partition is in scope and of one of these kinds."""

    @abstractmethod
    def sketches_after(self, row: int) -> Iterable[Sequence[tuple[P, int, bytes]]]:
        """The partition, key and sketch of each later row, in any scope, in batches."""

    @abstractmethod
    def numbers(self, keys: Sequence[int]) -> Iterable[tuple[int, bytes]]:
        """The key and numbers of those that are in scope and have vectors."""
