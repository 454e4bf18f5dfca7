"""The listening socket, and the server on it."""

import socket
import threading
import webbrowser
from typing import Self

import uvicorn

from citemem import InvalidInput, Memory
from citemem_web.app import application
from citemem_web.guard import Guard

_LOOPBACK = "127.0.0.1"


class Viewer:
    """It listens from the start. `run` serves in this thread, and `with` in another."""

    def __init__(self, memory: Memory, port: int = 0) -> None:
        if type(port) is not int or not 0 <= port <= 65_535:
            raise InvalidInput(f"The port must be a whole number from 0 to 65,535; got {port!r}.")
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise InvalidInput(f"Cannot listen on port {port}; choose another. {error}") from None
        # asyncio sets this only on sockets that it made. Without it a page can wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self._guard = Guard(application(memory), port)
        self._origin = f"http://{_LOOPBACK}:{port}"
        self.url = f"{self._origin}/{self._guard.token}/"
        config = uvicorn.Config(
            self._guard,
            log_config=None,
            access_log=False,  # every path holds the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self.run, daemon=True)

    def open_browser(self) -> None:
        """Other accounts can read a browser's command line, so it gets a link that works once."""
        link = f"{self._origin}/{self._guard.invite()}/"
        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    def run(self) -> None:
        with self._socket:
            self._server.run([self._socket])

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.should_exit = True
        self._thread.join()
