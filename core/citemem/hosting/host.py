"""What every adapter needs beyond `Memory`: scope from a run, and a store that may fail.

An agent's turn must go on whatever happens to memory, so only a doubt about scope raises here.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from citemem.distill.completion import Completion
from citemem.errors import InvalidInput, ScopeError, StoreError
from citemem.hosting import admission
from citemem.hosting.conversation import Conversation
from citemem.lru import LRU
from citemem.memory import Memory
from citemem.model.json_object import Json
from citemem.model.message import Message
from citemem.model.scope import Scope
from citemem.scoping.projects import Directory
from citemem.scoping.resolve import label, scope_of_run, user_of_run
from citemem.tools.schemas import Tool
from citemem.transcripts import stamps

if TYPE_CHECKING:
    from citemem.distill.worker import Distiller
    from citemem.hosting.async_memory import AsyncMemory

_PINNED = (
    "session",
    "user",
    "project",
    "directory",
    "parent",
    "delegated",
    "timezone",
    "tool_prefix",
)


class Host:
    """An adapter's way in. It is synchronous: async adapters call it in a thread.

    It is cheap to make and safe to drop: waiting messages and the distilling thread belong to the
    opened `Memory`, and serve all its views.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        distill_with: Completion | None = None,
        *,
        distill_for: Callable[[str], Completion | None] | None = None,
    ) -> None:
        """`distill_for` gives each session its own model, or None to leave it for later."""
        given, memory = memory, getattr(memory, "sync", memory)
        if not isinstance(memory, Memory):  # frameworks have a Memory too
            raise InvalidInput(f"memory must be a citemem.Memory; got {type(given).__name__}.")
        if distill_with is not None and not callable(distill_with):
            got = type(distill_with).__name__
            raise InvalidInput(f"distill_with must be a model or a function; got {got}.")
        self.memory = memory
        self._models = distill_for or (distill_with and (lambda session: distill_with))
        self._last_projects: LRU[tuple[str | None, Directory], str | None] = LRU()
        self._catch_up(again=False)

    def tools(self) -> list[Tool]:
        return self.memory.tools()

    def conversation(
        self,
        session: object = None,
        *,
        user: object = None,
        project: object = None,
        directory: str | os.PathLike[str] | None = None,
        remember: bool = True,
        parent: object = None,
        delegated: bool = False,
        timezone: str | tzinfo | None = None,
        tool_prefix: str | None = None,
    ) -> Conversation:
        """Cheap. Raises `ScopeError` unless the run's user, or the `Memory`, says whose this is.

        `parent` is the session that this one was forked or delegated from. In a `delegated`
        session, such as a subagent's, another agent writes in the user's place.
        """
        if not isinstance(remember, bool):  # "false", from a query string, would count as true
            raise InvalidInput(f"remember must be True or False; got {remember!r:.60}.")
        memory, unplaced = self.memory, None
        remember = remember and not memory._store.space_name  # models only read a space
        if run_user := user_of_run(memory.user, user, single_user=memory.single_user):
            memory = memory.scoped(user=run_user)
        if not remember:
            memory = memory.browsing()
        if project is not None and project != memory.project:
            memory = memory.scoped(project=label("project", project))
        elif directory is not None and memory.project is None:
            memory, unplaced = self._in_directory(memory, Directory.at(directory))
        given = {"timezone": timezone, "tool_prefix": tool_prefix}
        if settings := {name: value for name, value in given.items() if value}:
            memory = memory.with_settings(**settings)
        name = None if session is None else label("session", session)
        source = None if parent is None else label("parent", parent)
        notify = self._notify_new_messages
        return Conversation(
            memory, name, remember, source, delegated, self.flush, notify, _unplaced=unplaced
        )

    def resume(
        self, pinned: Json, *, user: object = None, project: object = None, remember: bool = True
    ) -> Conversation:
        """Goes on with `Conversation.pinned`. What is given again must agree with it.

        A run may switch remembering off, but not on.
        """
        for what, given in (("user", user), ("project", project)):
            if given is not None and label(what, given) != pinned[what]:
                raise ScopeError(f"This run was started for another {what}, not for {given!r:.60}.")
        kept = {key: pinned[key] for key in _PINNED if key in pinned}
        return self.conversation(**{**kept, "remember": pinned["remember"] and remember})

    def for_run(
        self,
        places: Sequence[object],
        pinned: Json | None = None,
        messages: Sequence[object] = (),
        **session: Any,
    ) -> Conversation:
        """For a run that gives `user_id` and the rest in any of several dicts or objects.

        A resumed run has lost those, so it goes on as `pinned`, or as the stamp on the last reply
        in `messages`. `session` has a new run's other arguments for `conversation`.
        """
        scope = scope_of_run(*places)
        timezone = scope.pop("timezone")
        if not pinned and (stamp := stamps.stamp_of_turn(messages)):
            pinned = stamp if stamp["session"] == str(session.get("session")) else None
        if pinned:
            return self.resume(pinned, **scope)
        return self.conversation(**scope, **session, timezone=timezone)

    def on_thread(
        self, talk: Conversation, messages: Sequence[object], last_run: Json | None = None
    ) -> Conversation:
        """As `Conversation.admit`, and by the replies' stamps. Other sessions' mean a fork.

        `last_run` is the pinned run before this one, from a host that keeps it.
        """
        talk.admit(messages, claim=False)
        latest = stamps.latest(messages)
        is_fork = latest.get("session") != talk.session
        of_thread = filter(None, [last_run, None if is_fork else latest])
        if any((stamp["user"] or self.memory.user) != talk.memory.user for stamp in of_thread):
            if talk.session is not None:
                history = talk._history(messages)
                admission.note_refusal(talk._capture, history, remember=talk.remember)
            raise ScopeError("This thread is another user's. Give each user their own threads.")
        return replace(talk, parent=talk.parent or latest.get("session" if is_fork else "parent"))

    def subagent(self, caller: Conversation, **scope: Any) -> Conversation:
        """A new session for an agent that `caller` starts. `scope` is as for `resume`."""
        own = {"session": f"subagent-{os.urandom(6).hex()}", "parent": caller.session}
        return self.resume(self.join(caller).pinned() | own | {"delegated": True}, **scope)

    def join(self, other: Conversation) -> Conversation:
        """The same user's session in this host's store, for tools that were made apart from it."""
        if other.memory.user is None and self.memory.user is not None:
            raise ScopeError("These tools are one user's, but the run has no user_id.")
        joined = self.resume({**other.pinned(), "tool_prefix": None})
        return replace(joined, handoffs=other.handoffs)

    def flush(self) -> None:
        """Stores the messages that are waiting, and returns once all are distilled."""
        self.memory._runtime.retry_queue.drain()
        if self._models:
            self._catch_up(again=True)
            self.memory._runtime.worker(self.memory._store).flush(self.memory.user)

    def close(self) -> None:
        """Stops distilling, without waiting for a model. The next start catches up."""
        self.memory._runtime.retry_queue.drain()
        if self._models:
            self._models = None
            self.memory._runtime.worker(self.memory._store).drop(self._model_for)

    def _in_directory(
        self, memory: Memory, directory: Directory
    ) -> tuple[Memory, Directory | None]:
        """The view, and the directory too if the store is failing and cannot tell its project."""
        key = memory.user, directory
        try:
            placed = memory._in(directory)
        except StoreError:
            # No job runs under this name. It only finds what the process has shown the session.
            last = self._last_projects.get(key)
            scope = replace(memory._store.scope, project=last, project_is_known=False)
            return memory._with(scope), directory
        self._last_projects.set(key, placed.project)
        return placed, None

    def _notify_new_messages(self, memory: Memory, session: str, new: list[Message]) -> None:
        """Tells the distiller that a session has new messages."""
        if self._models and new:
            worker = memory._runtime.worker(memory._store)
            worker.notice(memory._store.scope, session, new, self._distiller(memory))
            if memory.user != self.memory.user:
                worker.catch_up(self._scope_to_distill(memory.user), self._distiller(self.memory))

    def _catch_up(self, *, again: bool) -> None:
        if self._models:
            from citemem.distill.worker import EVERYONE

            memory = self.memory
            user = memory.user if memory.user or memory.single_user else EVERYONE.user
            memory._runtime.worker(memory._store).catch_up(
                self._scope_to_distill(user), self._distiller(memory), again=again
            )

    def _scope_to_distill(self, user: str | None) -> Scope:
        """A `Memory` with no project takes its projects from the runs, so all are its to distil."""
        return Scope(user, self.memory.project, every_project=self.memory.project is None)

    def _distiller(self, memory: Memory) -> Distiller:
        from citemem.distill.worker import Distiller

        return Distiller(self._model_for, memory.settings)

    def _model_for(self, session: str) -> Completion | None:
        return self._models(session) if self._models else None
