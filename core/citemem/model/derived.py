"""Showing a dataclass's properties in its JSON."""

from collections.abc import Callable
from copy import copy
from dataclasses import MISSING, fields
from typing import Any, TypeVar

T = TypeVar("T", bound=type[Any])


def with_derived_fields(*names: str) -> Callable[[T], T]:
    """Lists these properties among the fields, which are all that `asdict` and Pydantic read.

    They stay properties, so they are never stale and cost nothing until they are read.
    """

    def add(cls: T) -> T:
        pattern = fields(cls)[0]
        for name in names:
            derived, field = getattr(cls, name), copy(pattern)
            field.name, field.type = name, derived.fget.__annotations__["return"]
            field.init = field.repr = field.compare = False
            field.default, field.default_factory = None, MISSING
            cls.__dataclass_fields__[name], cls.__annotations__[name] = field, field.type
            # Whatever rebuilds an instance, as pickle and decoders do, sets every field.
            setattr(cls, name, derived.setter(lambda self, value: None))
        return cls

    return add
