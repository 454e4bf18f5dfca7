"""Checking the names that a host gives, and deciding whose memory a run is for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from citemem.errors import InvalidInput, ScopeError
from citemem.model import validation


def label(what: str, value: object) -> str:
    """A user, project or session as a host gives it: text, a number or a UUID."""
    plain = type(value) is int or type(value).__name__ == "UUID"
    try:
        return validation.name(what, str(value) if plain else value)
    except InvalidInput as error:
        raise ScopeError(str(error)) from None


def scope_of_run(*places: object) -> dict[str, Any]:
    """`user`, `project`, `timezone` and `remember`, from dicts or objects that must not differ."""

    def agreed(key: str) -> str | None:
        given = (field_of(place, key) for place in places)
        labels = {label(key, value) for value in given if value is not None}
        if len(labels) > 1:
            raise ScopeError(f"The run's context and its config give different values for {key}.")
        return labels.pop() if labels else None

    switches = (field_of(place, "remember") for place in places)
    remember = next((each for each in switches if each is not None and each is not True), True)
    names = {"user": agreed("user_id"), "project": agreed("project")}
    return {**names, "timezone": agreed("timezone"), "remember": remember}


def field_of(holder: object, name: str) -> Any:
    """From a dict or an object, as a run's context or state may be either. None if it lacks it."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def user_of_run(own: str | None, given: object, *, single_user: bool) -> str | None:
    """Without a sure answer this raises, so that a misspelt key cannot pool all users' memory."""
    if given is None:
        if own is None and not single_user:
            raise ScopeError(
                "This run has no user_id, so it is not clear whose memory to use. Pass user_id "
                "with the run, or open Memory(user=...), or Memory(single_user=True) if only one "
                "person uses it."
            )
        return own
    user = label("user_id", given)
    if own not in (None, user):
        raise ScopeError(f"The run's user_id is {user!r:.60}, but this Memory is {own!r:.60}'s.")
    return user
