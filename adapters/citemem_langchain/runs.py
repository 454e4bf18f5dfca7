"""What a run says of whose memory it uses, and which session it is."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.runtime import get_runtime

from citemem import Conversation, Host, InvalidInput, ScopeError
from citemem.model.ids import digest
from citemem.scoping.resolve import label


class Run(TypedDict):
    """Kept in the agent's private state, since a resumed run has lost its context and config."""

    id: str
    user: str | None
    project: str | None
    remember: bool
    session: str | None
    """Without a thread id, None until the conversation's messages have named it."""
    delegated: bool
    """Whether another agent's tool started this run."""
    logged: str | None
    """The id of the last message that has been dealt with."""
    stage: Literal["started", "answering", "ended"]


def started(context: object, config: RunnableConfig) -> Run:
    remember = _values("remember", context, config)
    if wrong := [value for value in remember if not isinstance(value, bool)]:
        raise InvalidInput(f"remember must be True or False; got {wrong[0]!r:.60}.")
    keys = config.get("configurable") or {}
    session = None if keys.get("thread_id") is None else label("thread_id", keys["thread_id"])
    # A subagent inherits the thread id, and its task is not something that the user said.
    outer = str(keys.get("checkpoint_ns", "")).rpartition("|")[0]
    delegated = any(part.startswith("tools:") for part in outer.split("|"))
    return Run(
        id=uuid4().hex,
        user=_named("user_id", context, config),
        project=_named("project", context, config),
        remember=all(remember),
        session=f"subagent-{digest(outer, size=6)}" if delegated else session,
        delegated=delegated,
        logged=None,
        stage="started",
    )


def resumed(pinned: Run | None, context: object, config: RunnableConfig) -> Run:
    """The pinned run. What is passed again must agree with it, but may switch remembering off."""
    now = started(context, config)
    if pinned is None:
        return now
    for key in ("user", "project"):
        if now[key] not in (None, pinned[key]):
            raise ScopeError(
                f"This run was started for another {key}, so it cannot go on for {now[key]!r:.60}."
            )
    return {**pinned, "remember": pinned["remember"] and now["remember"]}


def context() -> object:
    """The context of the graph that is running, if one is."""
    try:
        return getattr(get_runtime(), "context", None)
    except (RuntimeError, KeyError):
        return None


def conversation(host: Host, run: Run) -> Conversation:
    return host.conversation(
        run["session"], user=run["user"], project=run["project"], remember=run["remember"]
    )


def _named(key: str, context: object, config: RunnableConfig) -> str | None:
    found = {label(key, value) for value in _values(key, context, config)}
    if len(found) > 1:
        raise ScopeError(f"The run's context and its config give different values for {key}.")
    return found.pop() if found else None


def _values(key: str, context: object, config: RunnableConfig) -> list[Any]:
    own = context.get(key) if isinstance(context, Mapping) else getattr(context, key, None)
    return [v for v in (own, (config.get("configurable") or {}).get(key)) if v is not None]
