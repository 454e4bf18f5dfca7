"""What a search returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from citemem.model.entry import Entry
    from citemem.model.message import Message

Hit: TypeAlias = "Entry | Message"
