"""citemem for LangChain: middleware for agents, tools, a retriever and a classic memory."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from citemem import MissingExtra

if find_spec("langchain") is None:
    raise MissingExtra("langchain")

from citemem_langchain.graph import MemoryModel
from citemem_langchain.middleware import MemoryMiddleware
from citemem_langchain.retriever import MemoryRetriever
from citemem_langchain.tools import memory_tools

if TYPE_CHECKING:
    from citemem_langchain.classic import CitedMemory

__all__ = ["CitedMemory", "MemoryMiddleware", "MemoryModel", "MemoryRetriever", "memory_tools"]


def __getattr__(name: str) -> Any:
    if name != "CitedMemory":
        raise AttributeError(f"module 'citemem_langchain' has no attribute {name!r}")
    if find_spec("langchain_classic") is None:
        raise MissingExtra("langchain")
    from citemem_langchain.classic import CitedMemory

    return CitedMemory
