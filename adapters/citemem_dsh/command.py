"""The `/memory` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.errors import NotFound

if TYPE_CHECKING:
    from citemem import Memory
    from citemem.model import Hit

_LISTED = 50
_WIDTH = 160


def run(memory: Memory, line: str) -> str:
    match line.strip().split(maxsplit=1):
        case []:
            return _listing(memory)
        case ["search", words]:
            return "\n".join(map(_line, memory.search(words))) or "Nothing found."
        case ["forget", id]:
            memory.forget(id)
            return f"Forgot {id}. To undo this: /memory restore {id}"
        case ["restore", id]:
            memory.restore(id)
            return f"Restored {id}."
        case _:
            return _shown(memory, line.strip())


def _listing(memory: Memory) -> str:
    entries = memory.entries()
    lines = [_line(entry) for entry in entries[:_LISTED]]
    if len(entries) > _LISTED:
        lines.append(f"… and {len(entries) - _LISTED} more. Try /memory search WORDS")
    return "\n".join(lines) or "No memories yet."


def _shown(memory: Memory, id: str) -> str:
    raise NotFound(id)


def _line(hit: Hit) -> str:
    if hit.kind == "message":
        label, text = f"{hit.ref} ({hit.role})", hit.text
    else:
        label, text = (
            f"{hit.id} ({hit.kind}{'' if hit.confirmed else ', unconfirmed'})",
            hit.heading,
        )
    text = " ".join(text.split())
    return f"{label} {text if len(text) <= _WIDTH else text[:_WIDTH] + '…'}"
