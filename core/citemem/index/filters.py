"""A search's filter, and the terms by which the index knows what passes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property, lru_cache
from typing import get_args

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.index.terms import keyword_term
from citemem.model import validation
from citemem.model.entry import Hit
from citemem.model.ids import digest
from citemem.model.message import Role
from citemem.model.metadata import scalar
from citemem.text.measure import well_formed

_EARLIEST, _LATEST = -(2**62), 2**62


@dataclass(frozen=True)
class Filter:
    """What a hit must be. `tags` choose entries and `roles` messages: one alone omits the other."""

    tags: tuple[str, ...] = ()
    """Any of these, as a fact's tag or a lesson's keyword."""
    roles: tuple[str, ...] = ()
    where: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """For each key of the metadata, the values that it may have."""
    since: datetime | None = None
    until: datetime | None = None
    """Both ends count. They bound a message's `at`, and an entry's `as_of`."""

    def passes(self, hit: Hit) -> bool:
        start, end = self.span or (_EARLIEST, _LATEST)
        time = clock.micros(hit.at if hit.kind == "message" else hit.as_of)
        terms = filter_terms(hit)
        return start <= time < end and not any(group.isdisjoint(terms) for group in self.groups)

    def admits(self, kind: str) -> bool:
        """Whether a hit of this kind can pass."""
        if not self.tags and not self.roles:
            return True
        return bool(self.roles if kind == "message" else self.tags)

    @cached_property
    def groups(self) -> list[set[str]]:
        """A hit passes if it has one of the `filter_terms` in each group."""
        groups = [{_value_term(key, each) for each in values} for key, values in self.where.items()]
        if self.tags or self.roles:
            groups.append({*map(keyword_term, self.tags), *map(_role_term, self.roles)})
        return groups

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """The period, as `Index.during` takes it."""
        if not self.since and not self.until:
            return None
        start = clock.micros(self.since) if self.since else _EARLIEST
        return start, clock.micros(self.until) + 1 if self.until else _LATEST


def filter_of(
    zone: tzinfo | None,
    *,
    tags: object = None,
    roles: object = None,
    where: object = None,
    since: object = None,
    until: object = None,
) -> Filter | None:
    """The checked filter, or None if it would let everything pass. `zone` is the user's."""
    if tags is roles is where is since is until is None:
        return None
    made = Filter(
        () if tags is None else tuple(validation.labels("tags", tags)),
        () if roles is None else validation.choices("roles", roles, get_args(Role)),
        {} if where is None else _checked_where(where),
        None if since is None else clock.parse(since, zone),
        None if until is None else clock.parse_end(until, zone),
    )
    if made.since and made.until and made.since > made.until:
        raise InvalidInput(f"since ({since!s:.40}) is later than until ({until!s:.40}).")
    return None if made == Filter() else made


def filter_terms(hit: Hit) -> list[str]:
    """The terms for its role or tags, and for each scalar in its metadata."""
    if hit.kind == "message":
        terms = [_role_term(hit.role)]
    else:
        terms = [*map(keyword_term, [*hit.keywords, *hit.tags])]
    for key, value in hit.metadata.items():
        if not isinstance(value, dict | list):
            terms.append(_value_term(key, value))
    return terms


def _role_term(role: str) -> str:
    return "#" + role


@lru_cache(maxsize=1024, typed=True)
def _value_term(key: str, value: object) -> str:
    """A hash, so that no query's words find it. As in JSON, 1 is 1.0, but not True or "1"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "&" + digest(key, type(value).__name__, str(value), size=12)


def _checked_where(where: object) -> Mapping[str, tuple[object, ...]]:
    if not isinstance(where, Mapping):
        raise InvalidInput(f'where must be a dict like {{"channel": "email"}}; got {where!r:.60}.')
    checked, room = {}, limits.FILTER_VALUES
    for key, given in where.items():
        if not isinstance(key, str):
            raise InvalidInput(f"The keys of where must be text; got {key!r:.60}.")
        values = given if isinstance(given, list | tuple | set | frozenset) else [given]
        if (room := room - max(len(values), 1)) < 0:
            raise InvalidInput(f"where has more than {limits.FILTER_VALUES:,} values.")
        what = f"Each value of where[{key!r:.60}]"
        checked[well_formed(key)] = tuple(scalar(what, value) for value in values)
    return checked
