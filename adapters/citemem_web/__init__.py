"""The viewer: what an agent believes, beside the conversations that it came from."""

from __future__ import annotations

from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from citemem import MissingExtra

if TYPE_CHECKING:
    from citemem import Memory

__all__ = ["serve"]


def serve(memory: Memory, port: int = 0, open_browser: bool = True) -> None:
    """Prints the viewer's URL, then serves it on loopback until Ctrl-C. Port 0 is any free one."""
    if not all(map(find_spec, ("jinja2", "python_multipart", "starlette", "uvicorn"))):
        raise MissingExtra("ui")
    from citemem_web.server import Viewer

    viewer = Viewer(memory, port)
    with suppress(KeyboardInterrupt):
        print(viewer.url, flush=True)
        if open_browser:
            viewer.open_browser()
        viewer.run()
