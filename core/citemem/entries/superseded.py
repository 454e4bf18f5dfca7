"""Keeping corrected claims out of recall, where they would stand beside their corrections."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.index.claims import related
from citemem.model.entry import Hit
from citemem.model.ids import digest
from citemem.model.message import Message

if TYPE_CHECKING:
    from citemem.protocols.store import Reader

_KEY = "turns"


def without(reader: Reader, hits: list[Hit], query: str = "") -> list[Hit]:
    """The hits, less the messages that only a superseded sentence makes relevant."""
    if not any(hit.kind == "message" for hit in hits):
        return hits
    turns = reader.state("outdated", _KEY).get(_KEY, {})

    def is_outdated(message: Message) -> bool:
        if turns and turn_name(message.session, message.turn) in turns:
            return True
        return bool(message.superseded) and not related(query, trimmed(message).text)

    return [hit for hit in hits if hit.kind != "message" or not is_outdated(hit)]


def trimmed(message: Message) -> Message:
    """The message without its superseded sentences."""
    if not message.superseded:
        return message
    text = message.text
    for sentence in sorted(message.superseded, key=len, reverse=True):
        text = text.replace(sentence, "")
    return replace(message, text=text.strip(), superseded=())


def turn_name(session: str, turn: int) -> str:
    """A key in the `outdated` table, where version 0.1 marked whole turns."""
    return digest(session, str(turn))
