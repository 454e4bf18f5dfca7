"""How an entry or a message reads on one line, in the prompt and in tool replies."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.citations import speaker
from citemem.frames import inert
from citemem.text import one_line

if TYPE_CHECKING:
    from citemem.entry import Entry
    from citemem.model import Message


def entry_line(entry: Entry) -> str:
    """Never a body."""
    label = "" if entry.confirmed else "(unconfirmed) "
    if entry.kind == "fact":
        tags = f"[{', '.join(entry.tags)}] " if entry.tags else ""
        text = f"{entry.id} {tags}{label}{entry.text}"
    elif entry.kind == "note":
        text = f"{entry.id} — {label}{entry.description}"
    else:
        text = f"{entry.id} {label}{entry.title} ({entry.outcome})"
    return inert(one_line(text))


def message_line(message: Message, excerpt: str) -> str:
    return inert(one_line(f"[{message.ref}] {message.at:%Y-%m-%d} {speaker(message)}: {excerpt}"))
