"""What the tests of `redact` and `skip_tools` share."""

import json
import re

from citemem import transfer
from tests.postgres.server import stored_bytes
from tests.talk import files_holding


def leaks(home, *words):
    """Where a store holds any of the words, in its files or in PostgreSQL."""
    if "://" not in home:
        return files_holding(home, *words)
    data = stored_bytes(home).lower()
    return [word for word in words if word.lower().encode() in data]


def no_emails(text):
    return re.sub(r"\b[\w.]+@[\w.]+\w", "[email]", text)


def pseudonyms(text):
    """Not idempotent: its own answer looks like an address, and gets another pseudonym."""
    return re.sub(r"\b[\w.]+@[\w.]+\w", lambda m: f"p{sum(m[0].encode())}@hidden.test", text)


def calling(name, arguments, id="c1", content=None):
    call = {
        "id": id,
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    return {"role": "assistant", "content": content, "tool_calls": [call]}


def answering(text, id="c1"):
    return {"role": "tool", "tool_call_id": id, "content": text}


def exported(memory, path):
    with path.open("w", encoding="utf-8") as file:
        transfer.export(memory, file)
    return path
