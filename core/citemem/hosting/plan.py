"""What memory adds to a request, for an adapter to put into its host's own messages."""

from dataclasses import dataclass, field
from typing import Any, Literal

from citemem.transcripts.providers import is_reasoning

Placement = Literal["system", "message", "user"]
"""Where the profile goes: in the system prompt, or with a user's message. With `user`, the
guidance goes there too."""


@dataclass(frozen=True)
class Edit:
    """What to do to one message."""

    text: str = ""
    """To add to it."""
    drop_reasoning: bool = False

    def apply(self, content: Any) -> Any:
        """An edited copy of a message's content, which is text or a list of blocks."""
        if not isinstance(content, list):
            return joined(content, self.text) if self.text else content
        kept = [block for block in content if not (self.drop_reasoning and is_reasoning(block))]
        return [*kept, {"type": "text", "text": self.text}] if self.text else kept


@dataclass(frozen=True)
class Plan:
    system: str = ""
    """To add to the end of the system prompt."""
    edits: dict[int, Edit] = field(default_factory=dict)
    """By the position of the message."""


def joined(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))
