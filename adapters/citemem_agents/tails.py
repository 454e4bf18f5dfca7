"""Looking for a tool call near the end of a transcript."""

import json
import os
import re

_BYTES = 1_000_000


def lines_with(transcript: str | None, call_id: str) -> list[bytes]:
    """The latest records of the call itself. Text that quotes its id has the quotes escaped.

    Claude Code also notes a call under another key, before it has written what led up to it.
    """
    try:
        with open(transcript or "", "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _BYTES, 0))
            tail = file.read()
    except OSError:
        return []
    value = json.dumps(call_id).encode()
    field = rb'"(?:call_)?id": ?' + re.escape(value)
    return [line for line in tail.split(b"\n") if value in line and re.search(field, line)]
