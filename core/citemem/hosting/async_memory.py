"""`Memory` for async programs."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from copy import copy
from functools import partial, wraps
from inspect import iscoroutinefunction
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from citemem.errors import InvalidInput
from citemem.memory import Memory
from citemem.protocols.store import Store
from citemem.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")
_MOST_THREADS = 32


def _awaited(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate[AsyncMemory, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: AsyncMemory, /, *arguments: P.args, **options: P.kwargs) -> T:
        own: Callable[Concatenate[Memory, P], T] = getattr(type(self.sync), method.__name__)
        return await self.run(own, *arguments, **options)

    return call


def _view(
    method: Callable[Concatenate[Memory, P], Memory],
) -> Callable[Concatenate[AsyncMemory, P], AsyncMemory]:
    @wraps(method)
    def call(self: AsyncMemory, /, *arguments: P.args, **options: P.kwargs) -> AsyncMemory:
        return self._around(getattr(self.sync, method.__name__)(*arguments, **options))

    return call


class AsyncMemory:
    """`Memory`'s calls, awaited. Each runs in a worker thread, off the event loop.

    A call that is cancelled still runs to its end, so no write is left half done.
    """

    def __init__(
        self, home: str | os.PathLike[str] | Store | Memory | None = None, **options: Any
    ) -> None:
        """Takes what `Memory` takes, or a `Memory` to wrap."""
        if isinstance(home, Memory) and options:
            raise InvalidInput(f"Give {', '.join(options)} to the Memory that is being wrapped.")
        self.sync = home if isinstance(home, Memory) else Memory(home, **options)
        """The same memory, for code that does not await."""
        # Not the loop's own threads: a call may wait for an async model that needs one of those.
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "citemem")

    async def run(
        self, function: Callable[Concatenate[Memory, P], T], /, *given: P.args, **named: P.kwargs
    ) -> T:
        """Awaits any function that takes a `Memory` first, such as those of `citemem.transfer`.

        An async function among the arguments, such as a model, is run on this event loop.
        """
        loop = asyncio.get_running_loop()
        arguments = [_blocking(value, loop) for value in given]
        options = {name: _blocking(value, loop) for name, value in named.items()}
        job = partial(function, self.sync, *arguments, **options)
        return await loop.run_in_executor(self._threads, copy_context().run, job)

    @property
    def user(self) -> str | None:
        return self.sync.user

    @property
    def project(self) -> str | None:
        return self.sync.project

    @property
    def sees_all_projects(self) -> bool:
        return self.sync.sees_all_projects

    @property
    def space_name(self) -> str | None:
        return self.sync.space_name

    @property
    def settings(self) -> Settings:
        return self.sync.settings

    # These touch no store, so awaiting them is allowed but not needed.
    scoped = _view(Memory.scoped)
    all_projects = _view(Memory.all_projects)
    browsing = _view(Memory.browsing)
    space = _view(Memory.space)
    with_settings = _view(Memory.with_settings)

    async def in_directory(
        self, directory: str | os.PathLike[str], *, remote: str | None = None
    ) -> Self:
        return self._around(await self.run(Memory.in_directory, directory, remote=remote))

    async def holding(self, id: str) -> Self:
        return self._around(await self.run(Memory.holding, id))

    budgets = _awaited(Memory.budgets)
    call = _awaited(Memory.call)
    close = _awaited(Memory.close)
    confirm = _awaited(Memory.confirm)
    count = _awaited(Memory.count)
    distill = _awaited(Memory.distill)
    embed = _awaited(Memory.embed)
    entries = _awaited(Memory.entries)
    erase = _awaited(Memory.erase)
    erase_session = _awaited(Memory.erase_session)
    erase_user = _awaited(Memory.erase_user)
    estimate_distill = _awaited(Memory.estimate_distill)
    estimate_tidy = _awaited(Memory.estimate_tidy)
    expand = _awaited(Memory.expand)
    forget = _awaited(Memory.forget)
    forgotten = _awaited(Memory.forgotten)
    get = _awaited(Memory.get)
    history = _awaited(Memory.history)
    likely_source = _awaited(Memory.likely_source)
    log = _awaited(Memory.log)
    merge_projects = _awaited(Memory.merge_projects)
    messages = _awaited(Memory.messages)
    passes = _awaited(Memory.passes)
    preview_forget = _awaited(Memory.preview_forget)
    problems = _awaited(Memory.problems)
    projects = _awaited(Memory.projects)
    prompt = _awaited(Memory.prompt)
    publish = _awaited(Memory.publish)
    record = _awaited(Memory.record)
    reindex = _awaited(Memory.reindex)
    rename_project = _awaited(Memory.rename_project)
    restore = _awaited(Memory.restore)
    save = _awaited(Memory.save)
    search = _awaited(Memory.search)
    sessions = _awaited(Memory.sessions)
    shown = _awaited(Memory.shown)
    spaces = _awaited(Memory.spaces)
    tools = _awaited(Memory.tools)
    tidy = _awaited(Memory.tidy)
    undistilled = _awaited(Memory.undistilled)
    update = _awaited(Memory.update)
    users = _awaited(Memory.users)

    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"Async{self.sync!r}"

    def _around(self, view: Memory) -> Self:
        other = copy(self)
        other.sync = view
        return other


def _blocking(value: Any, loop: asyncio.AbstractEventLoop) -> Any:
    """An async function as one that a worker thread can call. Any other value stays as it is."""
    if not iscoroutinefunction(value):
        return value

    @wraps(value)
    def call(*arguments: Any, **options: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(value(*arguments, **options), loop).result()

    return call
