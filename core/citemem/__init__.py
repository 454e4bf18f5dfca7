"""Long-term memory for LLM agents, where every memory cites the messages it came from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from citemem.entries.citations import Expansion, Passage
from citemem.entries.erasure import Erased
from citemem.errors import (
    Conflict,
    Error,
    InvalidInput,
    MissingExtra,
    NotFound,
    ScopeError,
    StoreError,
)
from citemem.memory import Memory
from citemem.model.citation import Citation
from citemem.model.hit import Hit
from citemem.model.message import Message, Session
from citemem.model.problem import Problem
from citemem.prompt.build import Prompt
from citemem.protocols.retriever import Query, Retriever
from citemem.protocols.store import Reader, Store
from citemem.tools.schemas import Tool

if TYPE_CHECKING:
    from citemem.distill.run import Pass
    from citemem.hosting.conversation import Conversation
    from citemem.hosting.host import Host
    from citemem.model.entry import Entry

_LAZY = {
    "Conversation": "hosting.conversation",
    "Entry": "model.entry",
    "Host": "hosting.host",
    "Pass": "distill.run",
}

__all__ = [
    "Citation", "Conflict", "Conversation", "Entry", "Erased", "Error", "Expansion", "Hit", "Host",
    "InvalidInput", "Memory", "Message", "MissingExtra", "NotFound", "Pass", "Passage", "Problem",
    "Prompt", "Query", "Reader", "Retriever", "ScopeError", "Session", "Store", "StoreError",
    "Tool",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'citemem' has no attribute {name!r}")
    return getattr(import_module(f"citemem.{_LAZY[name]}"), name)
