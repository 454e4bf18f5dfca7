"""A bounded cache that threads can share."""

from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

from citemem import forks

K = TypeVar("K")
V = TypeVar("V")


class LRU(Generic[K, V]):
    """Keeps the values that were used most recently, up to a total `size`.

    A value counts as 1, or as its `weight`. One that weighs more than `size` is not kept.
    """

    def __init__(self, size: int = 1000, weight: Callable[[V], int] | None = None) -> None:
        self._values: LRUCache[K, V] = LRUCache(size, weight)
        self._lock = forks.thread_lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._values.get(key)

    def set(self, key: K, value: V) -> V:
        with self._lock:
            self._values.pop(key, None)
            if self._values.getsizeof(value) <= self._values.maxsize:
                self._values[key] = value
        return value

    def discard(self, unwanted: Callable[[K], bool]) -> None:
        with self._lock:
            for key in list(filter(unwanted, self._values)):
                del self._values[key]
