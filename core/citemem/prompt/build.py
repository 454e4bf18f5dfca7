"""What a model is told: the guidance, the profile, and this turn's recall."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil
from typing import TYPE_CHECKING

from citemem import clock
from citemem.prompt import recall
from citemem.render.profile import profile
from citemem.text.measure import size, tokens
from citemem.tools.schemas import guidance

if TYPE_CHECKING:
    from citemem.model.entry import Hit
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore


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
    store: ScopedStore,
    query: str = "",
    session: str | None = None,
    visible: int | None = None,
    now: datetime | None = None,
) -> Prompt:
    """Recall skips the session's last `visible` messages, or all of them if that is None."""
    settings, budget = store.settings, store.settings.max_recall_bytes
    report = store.reporter(session)
    asked = recall.prepare_turn(store, query, session, lambda reader: visible, now)

    def job(reader: Reader) -> tuple[Prompt, list[Hit]]:
        standing = profile(reader, settings, None if now is None else clock.parse(now))
        made = Prompt(guidance(settings), str(standing))
        if asked is None:
            return made, []
        skip = recall.still_visible(reader, session, visible)
        text, hits = recall.recall(
            store, reader, asked, skip=skip, shown=standing.shown, budget=budget
        )
        return replace(made, recall=text), hits

    made, hits = store.read(job)
    if asked is not None:
        report.recall("turn", hits)
    return made


@dataclass(frozen=True)
class Budget:
    """How much of one setting's limit a prompt uses."""

    setting: str
    used: int
    limit: int
    unit: str


def usage(store: ScopedStore, made: Prompt) -> list[Budget]:
    settings = store.settings
    facts, opening, notes = made.profile.partition("<memory-notes>")
    return [
        Budget("max_bytes", size(facts.rstrip()), settings.max_bytes, "bytes"),
        Budget(
            "max_index_tokens", ceil(tokens(opening + notes)), settings.max_index_tokens, "tokens"
        ),
        Budget("max_recall_bytes", size(made.recall), settings.max_recall_bytes, "bytes"),
    ]
