"""Looking for a tool call near the end of a transcript."""

import json
import os

_BYTES = 1_000_000


def lines_with(transcript: str | None, call_id: str) -> list[bytes]:
    """The latest lines that have the id as a JSON value. Text that quotes it is escaped."""
    try:
        with open(transcript or "", "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _BYTES, 0))
            tail = file.read()
    except OSError:
        return []
    value = json.dumps(call_id).encode()
    return [line for line in tail.split(b"\n") if value in line] if value in tail else []
