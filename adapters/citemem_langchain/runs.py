"""What a run says of whose memory it uses, and which session it is."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from langchain_core.runnables import RunnableConfig
from langgraph.runtime import get_runtime

from citemem import Conversation, Host
from citemem.kit import agreed_label, stamp_of_turn


def conversation(
    host: Host, context: object, config: RunnableConfig, state: object = None
) -> Conversation:
    """A resumed run has lost its context and config, so what `state` has pinned comes first."""
    keys = config.get("configurable") or {}

    def one(key: str) -> str | None:
        return agreed_label(key, field(context, key), keys.get(key))

    remember = (field(context, "remember"), keys.get("remember"))
    given: dict[str, Any] = {
        "user": one("user_id"),
        "project": one("project"),
        "remember": next((v for v in remember if v is not None and v is not True), True),
    }
    fresh: dict[str, Any] = {"session": keys.get("thread_id"), "timezone": one("timezone")}
    # An agent that a tool starts inherits the thread id, and its namespace names that tool call.
    outer = str(keys.get("checkpoint_ns", "")).rpartition("|")[0]
    if any(part.startswith("tools:") for part in outer.split("|")):
        name = f"subagent-{uuid5(NAMESPACE_OID, outer).hex[:12]}"
        fresh |= {"session": name, "parent": fresh["session"], "delegated": True}
    last = stamp_of_turn(messages_in(state))
    is_mid_turn = last and last["session"] == str(fresh["session"])
    if pinned := field(state, "citemem") or (is_mid_turn and last):
        return host.resume(pinned, **given)
    return host.conversation(**given, **fresh)


def without_session(host: Host, config: RunnableConfig) -> Conversation:
    """For a tool or retriever that is shown no messages, inside a graph or outside any."""
    return replace(conversation(host, context(), config), session=None)


def context() -> object:
    try:
        return getattr(get_runtime(), "context", None)
    except (RuntimeError, KeyError):
        return None


def messages_in(state: object) -> list[Any]:
    return (state if isinstance(state, list) else field(state, "messages")) or []


def field(holder: object, name: str) -> Any:
    """A graph's context or state is a dict or an object."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
