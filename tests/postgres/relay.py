"""A relay in front of the test server, which counts round trips and can cut a connection."""

import select
import socket
import threading
from contextlib import suppress

PORT = 5433
"""Only a part of the socket's name, in the server's own folder."""


class Relay:
    def __init__(self, server):
        self.url, self._folder = server.url(port=PORT), server.folder
        self.trips = 0
        self.cuts = []
        """What to lose of each coming commit: the "request" or the "answer"."""

    def __enter__(self):
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(self._folder / f".s.PGSQL.{PORT}"))
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        (self._folder / f".s.PGSQL.{PORT}").unlink()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=[client], daemon=True).start()

    def _carry(self, client):
        with client, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            server.connect(str(self._folder / ".s.PGSQL.5432"))
            asked = False
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is client and b"COMMIT\0" in data and self.cuts:
                    if self.cuts.pop(0) == "answer":
                        server.sendall(data)
                        server.recv(1 << 20)
                    return
                self.trips += source is client and not asked
                asked = source is client
                (server if asked else client).sendall(data)
