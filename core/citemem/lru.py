"""A bounded cache, for what adapters remember about their conversations."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """The values that were set most recently."""

    def __init__(self, size: int = 1000) -> None:
        self._values: OrderedDict[K, V] = OrderedDict()
        self._size, self._lock = size, threading.Lock()

    def get(self, key: K) -> V | None:
        return self._values.get(key)

    def set(self, key: K, value: V) -> V:
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
        return value
