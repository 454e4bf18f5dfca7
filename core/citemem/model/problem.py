"""What a health check finds."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Problem:
    """Something in the store that a person should look at."""

    where: str
    what: str
    minor: bool = False
    """Whether a healthy store can have it too, as a clone has no transcripts."""

    def __str__(self) -> str:
        return f"{self.where}: {self.what}"
