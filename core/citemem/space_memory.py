"""What `Memory.space` returns: a `Memory` of entries only, with no user and no project."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, cast

from citemem.errors import InvalidInput, ScopeError
from citemem.memory import Memory
from citemem.model.entry import Entry
from citemem.runtime.state import RuntimeState
from citemem.spaces import opening, readers

if TYPE_CHECKING:
    from citemem.entries.erasure import Erased
    from citemem.model.scope import Scope

Method = TypeVar("Method", bound=Callable[..., Any])


def _giving_shared_ids(method: Method) -> Method:
    """An entry has one id, `support/memory-3`, for its space and for all who read that."""

    @wraps(method)
    def call(self: SpaceMemory, *args: Any, **options: Any) -> Any:
        found = method(self, *args, **options)
        if isinstance(found, Entry):
            return found.shared_from(self.name)
        return [entry.shared_from(self.name) for entry in found]

    return cast(Method, call)


def _taking_shared_id(method: Method) -> Method:
    """The id may also be given as the space's files have it: `memory-3`."""

    @wraps(method)
    def call(self: SpaceMemory, id: Any, *args: Any, **options: Any) -> Any:
        stored = id.removeprefix(f"{self.name}/") if isinstance(id, str) else id
        return method(self, stored, *args, **options)

    return cast(Method, call)


class SpaceMemory(Memory):
    def __init__(self, home: Memory, name: str) -> None:
        self.name, self.single_user, self._home = name, True, home
        self._store = opening.view(home._store, opening.named(home._store, name))
        self._runtime = RuntimeState()

    save = _giving_shared_ids(Memory.save)
    record = _giving_shared_ids(Memory.record)
    search = _giving_shared_ids(Memory.search)
    entries = _giving_shared_ids(Memory.entries)
    forgotten = _giving_shared_ids(Memory.forgotten)
    get = _giving_shared_ids(_taking_shared_id(Memory.get))
    update = _giving_shared_ids(_taking_shared_id(Memory.update))
    confirm = _giving_shared_ids(_taking_shared_id(Memory.confirm))
    history = _giving_shared_ids(_taking_shared_id(Memory.history))
    forget = _giving_shared_ids(_taking_shared_id(Memory.forget))
    restore = _giving_shared_ids(_taking_shared_id(Memory.restore))
    expand = _taking_shared_id(Memory.expand)
    likely_source = _taking_shared_id(Memory.likely_source)
    preview_forget = _taking_shared_id(Memory.preview_forget)

    @_taking_shared_id
    def erase(self, id: str) -> Erased:
        erased = super().erase(id)
        self._clear_shown(lambda shown: shown == f"{self.name}/{id}")
        return erased

    def erase_user(self) -> Erased:
        """Removes all that the space has."""
        erased = super().erase_user()
        self._clear_shown(lambda shown: shown.startswith(f"{self.name}/"))
        return erased

    def log(self, session: str, messages: Iterable[object], *, history: bool = False) -> NoReturn:
        raise InvalidInput(f"The space {self.name} holds entries only, so nothing is logged to it.")

    def distill(self, *args: Any, **options: Any) -> NoReturn:
        raise InvalidInput(
            f"Models only read the space {self.name}, so it is not distilled or tidied."
        )

    tidy = estimate_tidy = distill

    def publish(self, /, *args: Any, **options: Any) -> NoReturn:
        raise InvalidInput(f"{self.name} is a space. Only a user's own entry can be published.")

    def users(self) -> list[str]:
        return []

    def space(self, name: str) -> Memory:
        return self._home.space(name)

    def spaces(self) -> list[str]:
        return self._home.spaces()

    def __repr__(self) -> str:
        return f"Memory(space={self.name!r})"

    def _clear_shown(self, is_erased: Callable[[str], bool]) -> None:
        readers.clear_shown(self._home._store.backend, is_erased)

    def _in(self, directory: object, remote: str | None = None) -> Self:
        return self

    def _with(self, own: Scope) -> Self:
        if own.user != self.user:
            raise ScopeError(f"The space {self.name} has no users.")
        return super()._with(replace(self._store.scope, upkeep=own.upkeep))
