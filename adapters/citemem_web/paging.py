"""Which part of a long list a page shows."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeVar

from citemem_web.request import Visit

T = TypeVar("T")


class Pager(NamedTuple):
    parameter: str
    number: int
    size: int
    total: int

    @classmethod
    def of(cls, visit: Visit, total: int, size: int = 50, parameter: str = "page") -> Self:
        """A page past the end is the last one, since lists shrink."""
        asked = cls(parameter, visit.number(parameter), size, total)
        return asked._replace(number=min(asked.number, asked.last))

    @property
    def last(self) -> int:
        return max(-(-self.total // self.size), 1)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)

    def cut(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.start : self.end]
