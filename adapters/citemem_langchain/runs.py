"""What a run says of whose memory it uses, and which session it is."""

from dataclasses import replace
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from langchain_core.runnables import RunnableConfig
from langgraph.runtime import get_runtime

from citemem import Conversation, Host
from citemem.kit import field_of


def conversation(
    host: Host, context: object, config: RunnableConfig, state: object = None
) -> Conversation:
    keys = config.get("configurable") or {}
    session = {"session": keys.get("thread_id")}
    # An agent that a tool starts inherits the thread id, and its namespace names that tool call.
    if "|tools:" in f"|{outer_graphs(config)}":
        name = f"subagent-{uuid5(NAMESPACE_OID, outer_graphs(config)).hex[:12]}"
        session = {"session": name, "parent": session["session"], "delegated": True}
    return host.for_run([context, keys], field_of(state, "citemem"), messages_in(state), **session)


def outer_graphs(config: RunnableConfig) -> str:
    """Empty, unless the running graph is a node of another."""
    return str((config.get("configurable") or {}).get("checkpoint_ns", "")).rpartition("|")[0]


def without_session(host: Host, config: RunnableConfig) -> Conversation:
    """For a tool or retriever that is shown no messages, inside a graph or outside any."""
    return replace(conversation(host, context(), config), session=None)


def context() -> object:
    try:
        return getattr(get_runtime(), "context", None)
    except (RuntimeError, KeyError):
        return None


def messages_in(state: object) -> list[Any]:
    return (state if isinstance(state, list) else field_of(state, "messages")) or []
