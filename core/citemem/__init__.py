"""Long-term memory for LLM agents, where every memory cites the messages it came from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from citemem.errors import (
    Conflict,
    CutOff,
    Error,
    InvalidInput,
    MissingExtra,
    NotFound,
    RedactError,
    ScopeError,
    StoreError,
)
from citemem.memory import Memory
from citemem.model.citation import Citation
from citemem.model.entry import Entry, Hit
from citemem.model.message import Message, Session
from citemem.model.problem import Problem
from citemem.prompt.build import Budget, Prompt
from citemem.protocols.retriever import Query, Retriever
from citemem.protocols.store import Changes, Reader, Store
from citemem.render.hits import describe
from citemem.stores import open_store
from citemem.tools.schemas import Tool
from citemem.transcripts.providers import Incoming

if TYPE_CHECKING:
    from citemem.distill.asking import Pass
    from citemem.distill.estimate import Estimate
    from citemem.entries.citations import Expansion, Passage
    from citemem.entries.erasure import Erased
    from citemem.entries.forgetting import HiddenSentence
    from citemem.entries.moving import Moved
    from citemem.events import Event
    from citemem.hosting.aio import AsyncConversation
    from citemem.hosting.async_memory import AsyncMemory
    from citemem.hosting.conversation import Conversation
    from citemem.hosting.guarded_run import GuardedRun
    from citemem.hosting.host import Host
    from citemem.hosting.plan import Edit, Plan, Step
    from citemem.hosting.run_history import RunHistory, ServerHistory
    from citemem.hosting.single_session import single_session
    from citemem.hosting.window import Window
    from citemem.prompt.given import Shown, ShownLine
    from citemem.search.lexical.retriever import Ranked
    from citemem.tools.replies import Reply

# A search needs none of these, so each is imported on first use.
_LAZY = {
    "AsyncConversation": "hosting.aio",
    "AsyncMemory": "hosting.async_memory",
    "Conversation": "hosting.conversation",
    "Edit": "hosting.plan",
    "Erased": "entries.erasure",
    "Estimate": "distill.estimate",
    "Event": "events",
    "Expansion": "entries.citations",
    "GuardedRun": "hosting.guarded_run",
    "HiddenSentence": "entries.forgetting",
    "Host": "hosting.host",
    "Moved": "entries.moving",
    "Pass": "distill.asking",
    "Passage": "entries.citations",
    "Plan": "hosting.plan",
    "Ranked": "search.lexical.retriever",
    "Reply": "tools.replies",
    "RunHistory": "hosting.run_history",
    "ServerHistory": "hosting.run_history",
    "Shown": "prompt.given",
    "ShownLine": "prompt.given",
    "Step": "hosting.plan",
    "Window": "hosting.window",
    "single_session": "hosting.single_session",
}

__all__ = [
    "AsyncConversation",
    "AsyncMemory",
    "Budget",
    "Changes",
    "Citation",
    "Conflict",
    "Conversation",
    "CutOff",
    "Edit",
    "Entry",
    "Erased",
    "Error",
    "Estimate",
    "Event",
    "Expansion",
    "GuardedRun",
    "HiddenSentence",
    "Hit",
    "Host",
    "Incoming",
    "InvalidInput",
    "Memory",
    "Message",
    "MissingExtra",
    "Moved",
    "NotFound",
    "Pass",
    "Passage",
    "Plan",
    "Problem",
    "Prompt",
    "Query",
    "Ranked",
    "Reader",
    "RedactError",
    "Reply",
    "Retriever",
    "RunHistory",
    "ScopeError",
    "ServerHistory",
    "Session",
    "Shown",
    "ShownLine",
    "Step",
    "Store",
    "StoreError",
    "Tool",
    "Window",
    "describe",
    "open_store",
    "single_session",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'citemem' has no attribute {name!r}")
    return getattr(import_module(f"citemem.{_LAZY[name]}"), name)
