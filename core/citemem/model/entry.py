"""The one model for facts, lessons and notes.

Importing pydantic takes longer than opening a store and searching it, so the modules that a
search of messages needs import this one only when they meet an entry.
"""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from citemem.model.citation import Citation
from citemem.model.ids import digest, entry_key
from citemem.model.kinds import EntryKind

Ending = Literal["revised", "forgotten", "evicted", "merged"]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: EntryKind
    id: str
    text: str
    """A fact's line, or the body of a lesson or note."""
    tags: list[str] = Field(default_factory=list)
    title: str = ""
    keywords: list[str] = Field(default_factory=list)
    outcome: str = ""
    description: str = ""
    type: str = ""
    project: str | None = None
    citations: list[Citation] = Field(default_factory=list)
    rev: int = 1
    confirmed: bool = True
    """False when it rests on tool output or the assistant alone."""
    created: datetime
    updated: datetime
    said: datetime | None = None
    """When the evidence for the current text was said, if it has any."""
    ended: Ending | None = None
    """On a revision in the history: why it is no longer current."""
    merged_into: str | None = None
    extra: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Fields that another program wrote, kept through every rewrite."""

    @field_validator("created", "updated", "said")
    @classmethod
    def _in_utc(cls, time: datetime | None) -> datetime | None:
        return time and time.astimezone(UTC)

    @property
    def heading(self) -> str:
        """The one line that stands for the entry in a list."""
        return self.title or self.description or self.text

    @property
    def as_of(self) -> datetime:
        """The time that decides which of two claims is the newer."""
        return self.said or self.updated

    @property
    def pinned(self) -> bool:
        return any(tag.lower() == "pinned" for tag in self.tags)

    @property
    def key(self) -> str:
        return entry_key(self.kind, self.id, self.project)

    @property
    def version(self) -> str:
        """Changes with any edit, including one made by hand, which leaves `rev` alone."""
        return digest(self.model_dump_json())
