"""Hiding the echoes of what was forgotten under version 0.1, which hid only the cited turns."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from citemem import clock
from citemem.hiding import linking
from citemem.model.link import UNSWEPT, Link

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader

_MOST_LINKS = 1_000_000


def sweep(reader: Reader, changes: Changes) -> None:
    """The user's own sentences stay, since nothing tells which of them were said anew."""
    since, history = clock.micros(clock.now()), reader.history()
    for key, link in reader.watching([UNSWEPT], _MOST_LINKS).items():
        changes.links[key] = link = replace(link, since=since)
        ended = [entry for entry in history if entry.key == key]
        if not ended or (entry := ended[-1]).ended != "forgotten" or reader.restated(entry.text):
            continue
        found, claims = linking.to_hide(reader, ended)
        echoes = [each.mark for each in found if each.message.role != "user"]
        own = (link if entry.identity == key else Link()).extended(echoes)
        changes.links[entry.identity] = replace(
            own, entry_key=key, project=entry.project, claims=tuple(claims), since=since
        )
