"""citemem for Pydantic AI: one capability."""

from importlib.util import find_spec

from citemem import MissingExtra

if find_spec("pydantic_ai") is None:
    raise MissingExtra("pydantic-ai")

from citemem_pydantic_ai.capability import MemoryCapability

__all__ = ["MemoryCapability"]
