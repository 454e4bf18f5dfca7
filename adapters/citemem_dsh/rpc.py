"""JSON lines between the bundle and this process. Either side can ask the other."""

from __future__ import annotations

import itertools
import json
import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from citemem import Error
from citemem_dsh.events import Json

_log = logging.getLogger("citemem")


class Channel:
    """A request is `{id, method, params}`, and its answer `{id, result}` or `{id, error}`."""

    def __init__(self, incoming: Iterable[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._asked: dict[int, Future[Any]] = {}

    def serve(self, methods: Mapping[str, Callable[..., Any]]) -> None:
        """Answer requests until the input ends.

        They run in order, so a tool call always finds the message that led to it logged.
        """
        requests: SimpleQueue[Json | None] = SimpleQueue()
        threading.Thread(target=self._read, args=(requests,), daemon=True).start()
        while request := requests.get():
            try:
                answer = {"result": methods[request["method"]](**request["params"])}
            except Exception as error:
                if not isinstance(error, Error):
                    _log.exception("%s failed", request["method"])
                answer = {"error": str(error)}
            self._write({"id": request["id"], **answer})

    def ask(self, method: str, **params: Any) -> Any:
        """Wait for the bundle's answer, in a daemon thread.

        If DSH stops first this never returns, so being interrupted is not counted as a failure.
        """
        id = next(self._ids)
        answer = self._asked[id] = Future()
        self._write({"id": id, "method": method, "params": params})
        return answer.result()

    def _read(self, requests: SimpleQueue[Json | None]) -> None:
        try:
            for line in self._incoming:
                message = json.loads(line)
                if "method" in message:
                    requests.put(message)
                elif "error" in message:
                    self._asked.pop(message["id"]).set_exception(Error(message["error"]))
                else:
                    self._asked.pop(message["id"]).set_result(message["result"])
        finally:
            requests.put(None)

    def _write(self, message: Json) -> None:
        line = json.dumps(message).encode() + b"\n"
        # If DSH is gone, the requests that it sent before may still hold messages to log.
        with self._writing, suppress(OSError):
            self._outgoing.write(line)
            self._outgoing.flush()
