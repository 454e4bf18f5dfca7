"""citemem for LlamaIndex: a memory for agents and chat engines, tools, and a retriever."""

from importlib.util import find_spec

from citemem import MissingExtra

if find_spec("llama_index") is None:
    raise MissingExtra("llamaindex")

from citemem_llamaindex.memory import CitedMemory
from citemem_llamaindex.retriever import MemoryRetriever
from citemem_llamaindex.tools import memory_tools

__all__ = ["CitedMemory", "MemoryRetriever", "memory_tools"]
