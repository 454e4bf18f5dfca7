"""Long-term memory for LLM agents, where every memory cites the messages it came from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from citemem.citations import Expansion, Passage
from citemem.erasure import Erased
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
from citemem.model import Citation, Hit, Message, Problem, Session
from citemem.prompt import Prompt
from citemem.retrievers.protocol import Query, Retriever
from citemem.stores.protocol import Reader, Store
from citemem.tools.catalogue import Tool

if TYPE_CHECKING:
    from citemem.distill.passes import Pass
    from citemem.entry import Entry
    from citemem.host import Conversation, Host

_LAZY = {"Conversation": "host", "Entry": "entry", "Host": "host", "Pass": "distill.passes"}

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
