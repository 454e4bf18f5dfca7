"""How an entry or a message reads in the prompt, in tool replies and from a retriever."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from citemem import clock
from citemem.model.entry import Entry, Hit, Standing
from citemem.model.ids import handle
from citemem.text.data_tags import escape_tags
from citemem.text.measure import one_line

if TYPE_CHECKING:
    from datetime import datetime, tzinfo

    from citemem.model.message import Message


_NEARLY_ALL = 0.8
"""Of a message's length. Less than this is only part of it."""
LABELS: dict[Standing, str] = {
    "confirmed": "",
    "verbatim": "said: ",
    "learned": "(learned by the agent, not from the user) ",
    "unconfirmed": "(unconfirmed) ",
}


def entry_line(entry: Entry, zone: tzinfo | None = None) -> str:
    """The entry in one line, with its standing and date, and without its body or `wording`."""
    claim = _entry_label(entry) + entry.heading
    dated = source(entry, zone) if entry.standing == "learned" else day(entry.as_of, zone)
    if entry.expires:
        dated += f", until {day(entry.expires, zone)}"
    if entry.kind == "fact":
        tags = f"[{', '.join(entry.tags)}] " if entry.tags else ""
        text = f"{entry.id} {tags}{claim} ({dated})"
    elif entry.kind == "note":
        text = f"{entry.id} — {claim} ({dated})"
    else:
        text = f"{entry.id} {claim} ({entry.outcome}, {dated})"
    return escape_tags(one_line(text))


def message_line(message: Message, excerpt: str, zone: tzinfo | None = None) -> str:
    said = f"{day(message.at, zone)} {message.speaker}: {_message_label(message)}{excerpt}"
    return escape_tags(one_line(f"[{message.ref}] {said}"))


def source(entry: Entry, zone: tzinfo | None) -> str:
    """When it was said, and the ref of the message that it last came from."""
    refs = [f"from {handle(cited.session)}#{cited.start}" for cited in entry.citations[-1:]]
    return ", ".join([day(entry.as_of, zone), *refs])


def day(time: datetime, zone: tzinfo | None) -> str:
    """The date in the user's zone. The epoch stands for no date."""
    return "undated" if time == clock.EPOCH else clock.local(time, zone).date().isoformat()


def describe(hit: Hit) -> tuple[str, dict[str, Any]]:
    """A hit's whole text and its metadata, as a framework's retriever returns them."""
    if hit.kind == "message":
        origin = {
            "session": hit.session,
            "role": hit.role,
            **({"name": hit.name} if hit.name else {}),
        }
        return _message_label(hit) + hit.text, {
            "kind": hit.kind,
            "ref": hit.ref,
            "at": clock.iso(hit.at),
            **origin,
        }
    text = "\n\n".join(dict.fromkeys(filter(None, [hit.heading, hit.text])))
    metadata = {"kind": hit.kind, "ref": hit.id, "at": clock.iso(hit.as_of)}
    if hit.expires:
        metadata["expires"] = clock.iso(hit.expires)
    if hit.space:
        metadata["space"] = hit.space
    return _entry_label(hit) + text, {**metadata, "confirmed": hit.confirmed}


def _entry_label(entry: Entry) -> str:
    shared = f"(shared in {entry.space}, not from this user) " if entry.space else ""
    standing = "" if shared and entry.standing != "unconfirmed" else LABELS[entry.standing]
    return ("(expired) " if entry.expired else "") + shared + standing


def _message_label(message: Message) -> str:
    repeats = f"(said {message.repeats} times) " if message.repeats > 1 else ""
    if not message.superseded:
        return repeats
    is_whole = sum(map(len, set(message.superseded))) >= _NEARLY_ALL * len(message.text.strip())
    return repeats + ("(superseded) " if is_whole else "(partly superseded) ")
