"""citemem's tools and profile for any client of the Model Context Protocol."""

from importlib.util import find_spec

from citemem import MissingExtra

if find_spec("mcp") is None:
    raise MissingExtra("mcp")

from citemem_mcp.instructions import PROFILE_URI
from citemem_mcp.server import Hooks, create_server, serve

__all__ = ["PROFILE_URI", "Hooks", "create_server", "serve"]
