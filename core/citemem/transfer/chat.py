"""One conversation as another program saved it, before it is checked and stored."""

from dataclasses import dataclass, field
from typing import Any

Located = tuple[str, Any]
"""Where in its file a value stands, as a problem would name it, and the value."""


@dataclass
class Chat:
    session: str | None = None
    """None if the file gives it no name."""
    directory: str | None = None
    """Where it was held. Its repository is the project, which overrides `project`."""
    project: str | None = None
    started: object = None
    """The time of messages that have none."""
    messages: list[Located] = field(default_factory=list)
    """Each as `Memory.log` takes it."""
