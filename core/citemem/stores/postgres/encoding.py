"""Python values as the tables hold them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from citemem.index.keys import SEQ_BITS
from citemem.model.ids import digest
from citemem.model.kinds import KINDS

T = TypeVar("T")
SEQ_MASK = (1 << SEQ_BITS) - 1


def hashed(name: str | None) -> str:
    """A `uuid` for any name, and another for None."""
    return digest(name, size=16)


@lru_cache(maxsize=1024)
def place(project: str | None) -> int:
    """A number for a project; 0 is user-wide."""
    return 0 if project is None else int(digest(project), 16) >> 1 or 1


def kind(name: str) -> int:
    return KINDS.index(name)


def kinds(names: Collection[str]) -> str:
    return array(number for number, name in enumerate(KINDS) if name in names)


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def optional(text: str | None) -> bytes | None:
    return None if text is None else utf8(text)


def dump(value: Any) -> bytes:
    return utf8(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def array(values: Iterable[int | str | None]) -> str:
    """An array of numbers, hashes or our own words. psycopg takes ten times as long over a list."""
    return "{" + ",".join(["NULL" if each is None else str(each) for each in values]) + "}"


def byte_array(values: Iterable[bytes | None]) -> str:
    return "{" + ",".join(["NULL" if v is None else "\\\\x" + v.hex() for v in values]) + "}"


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
