"""What a model is told: the guidance, the profile, and this turn's recall."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import TYPE_CHECKING

from citemem import outdated, recall, search
from citemem.profile import Profile, profile
from citemem.text import size, tokens
from citemem.tools.catalogue import guidance

if TYPE_CHECKING:
    from citemem.stores.protocol import Reader
    from citemem.view import View


@dataclass(frozen=True)
class Prompt:
    guidance: str = ""
    """Never changes. It goes in the system prompt."""
    profile: str = ""
    """Changes only when memory does. It goes after the guidance."""
    recall: str = ""
    """Changes with each user turn. It goes with the user's message."""

    @property
    def system(self) -> str:
        return "\n\n".join(filter(None, [self.guidance, self.profile]))

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [self.system, self.recall]))


def prompt(
    view: View,
    query: str = "",
    session: str | None = None,
    visible: int | None = None,
    now: datetime | None = None,
) -> Prompt:
    """Recall skips the session's last `visible` messages, or all of them if that is None."""
    settings = view.settings

    def standing(reader: Reader) -> tuple[Profile, tuple[str, int] | None]:
        last = reader.last(session) if session is not None and visible is not None else None
        seen = max(last.seq - visible + 1, 1) if last and visible is not None else 1
        return profile(reader, settings), None if session is None else (session, seen)

    found, skip = view.read(standing)
    recalled = ""
    if query != "" and settings.max_recall_bytes and not settings.is_plain:
        limit = recall.hits_for(settings.max_recall_bytes)
        asked = search.query_for(view, query, limit, now=now, skip=skip, unasked=True)
        hits = outdated.without(view, search.search(view, asked))
        recalled = recall.recall(asked.text, hits, found.shown, settings.max_recall_bytes)
    return Prompt(guidance(settings), str(found), recalled)


def usage(view: View, made: Prompt) -> list[tuple[str, int, int, str]]:
    """For each budget: its setting, how much of it the prompt uses, its size and its unit."""
    settings = view.settings
    facts, opening, notes = made.profile.partition("<memory-notes>")
    return [
        ("max_bytes", size(facts.rstrip()), settings.max_bytes, "bytes"),
        ("max_index_tokens", ceil(tokens(opening + notes)), settings.max_index_tokens, "tokens"),
        ("max_recall_bytes", size(made.recall), settings.max_recall_bytes, "bytes"),
    ]
