"""citemem for the OpenAI Agents SDK: a runner, and tools for its agents."""

from importlib.util import find_spec

from citemem import MissingExtra

if find_spec("agents") is None:
    raise MissingExtra("openai-agents")

from citemem_openai_agents.runner import MemoryRunner

__all__ = ["MemoryRunner"]
