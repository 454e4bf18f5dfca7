"""What a run says of whose memory it uses, and which session it is."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict
from uuid import NAMESPACE_OID, uuid4, uuid5

from langchain_core.runnables import RunnableConfig
from langgraph.runtime import get_runtime

from citemem import Conversation, Host, InvalidInput, ScopeError
from citemem.kit import label


class Run(TypedDict):
    """Kept in the agent's private state, since a resumed run has lost its context and config."""

    id: str
    user: str | None
    project: str | None
    timezone: str | None
    remember: bool
    session: str | None
    """Without a thread id, None until the conversation's messages have named it."""
    parent: str | None
    delegated: bool
    logged: str | None
    """No turn is logged that starts at or before the message with this id."""
    stage: Literal["started", "answering", "ended"]


def started(context: object, config: RunnableConfig) -> Run:
    remember = _values("remember", context, config)
    if wrong := [value for value in remember if not isinstance(value, bool)]:
        raise InvalidInput(f"remember must be True or False; got {wrong[0]!r:.60}.")
    keys = config.get("configurable") or {}
    thread = None if keys.get("thread_id") is None else label("thread_id", keys["thread_id"])
    # An agent that a tool starts inherits the thread id, and its namespace names that tool call.
    outer = str(keys.get("checkpoint_ns", "")).rpartition("|")[0]
    delegated = any(part.startswith("tools:") for part in outer.split("|"))
    return Run(
        id=uuid4().hex,
        user=_one("user_id", context, config),
        project=_one("project", context, config),
        timezone=next(iter(_values("timezone", context, config)), None),
        remember=all(remember),
        session=f"subagent-{uuid5(NAMESPACE_OID, outer).hex[:12]}" if delegated else thread,
        parent=thread if delegated else None,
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
            raise ScopeError(f"This run was started for another {key}, not for {now[key]!r:.60}.")
    return {**now, **pinned, "remember": pinned["remember"] and now["remember"]}


def conversation(host: Host, run: Run) -> Conversation:
    keys = ("session", "user", "project", "timezone", "remember", "parent", "delegated")
    return host.conversation(**{key: field(run, key) for key in keys})


def without_session(host: Host, config: RunnableConfig) -> Conversation:
    """For a tool or retriever that is shown no messages, inside a graph or outside any."""
    try:
        context = getattr(get_runtime(), "context", None)
    except (RuntimeError, KeyError):
        context = None
    return conversation(host, {**started(context, config), "session": None})


def field(holder: object, name: str) -> Any:
    """A graph's context or state is a dict or an object."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _one(key: str, context: object, config: RunnableConfig) -> str | None:
    values = {label(key, value) for value in _values(key, context, config)}
    if len(values) > 1:
        raise ScopeError(f"The run's context and its config give different values for {key}.")
    return values.pop() if values else None


def _values(key: str, context: object, config: RunnableConfig) -> list[Any]:
    given = field(context, key), field(config.get("configurable"), key)
    return [value for value in given if value is not None]
