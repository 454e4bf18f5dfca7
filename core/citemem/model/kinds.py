"""The fixed vocabularies: kinds of memory, outcomes, types of note and tools."""

from typing import Literal

EntryKind = Literal["fact", "lesson", "note"]
Kind = Literal["fact", "lesson", "note", "message"]
ENTRY_KINDS: tuple[EntryKind, ...] = ("fact", "lesson", "note")
KINDS: tuple[Kind, ...] = (*ENTRY_KINDS, "message")
OUTCOMES = ("success", "failure", "mixed", "unknown")
NOTE_TYPES = ("user", "project", "feedback")

TOOLS = ("memory", "memory_search", "memory_get", "memory_record", "memory_expand", "memory_read")
