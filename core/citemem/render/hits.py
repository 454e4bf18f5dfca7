"""How an entry or a message reads in the prompt, in tool replies and from a retriever."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from citemem import clock
from citemem.model.entry import Entry, Hit
from citemem.text.data_tags import escape_tags
from citemem.text.measure import one_line

if TYPE_CHECKING:
    from citemem.model.message import Message


def entry_line(entry: Entry) -> str:
    """The entry in one line, without its body."""
    label = _label(entry)
    if entry.kind == "fact":
        tags = f"[{', '.join(entry.tags)}] " if entry.tags else ""
        text = f"{entry.id} {tags}{label}{entry.text}"
    elif entry.kind == "note":
        text = f"{entry.id} — {label}{entry.description}"
    else:
        text = f"{entry.id} {label}{entry.title} ({entry.outcome})"
    return escape_tags(one_line(text))


def message_line(message: Message, excerpt: str) -> str:
    return escape_tags(
        one_line(f"[{message.ref}] {message.at:%Y-%m-%d} {message.speaker}: {excerpt}")
    )


def describe(hit: Hit) -> tuple[str, dict[str, Any]]:
    """A hit's whole text and its metadata, as a framework's retriever returns them."""
    if hit.kind == "message":
        origin = {
            "session": hit.session,
            "role": hit.role,
            **({"name": hit.name} if hit.name else {}),
        }
        return hit.text, {"kind": hit.kind, "ref": hit.ref, "at": clock.iso(hit.at), **origin}
    text = "\n\n".join(dict.fromkeys(filter(None, [hit.heading, hit.text])))
    metadata = {"kind": hit.kind, "ref": hit.id, "at": clock.iso(hit.updated)}
    return _label(hit) + text, {**metadata, "confirmed": hit.confirmed}


def _label(entry: Entry) -> str:
    return "" if entry.confirmed else "(unconfirmed) "
