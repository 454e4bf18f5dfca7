"""One conversation as another program saved it, before it is checked and stored."""

from dataclasses import dataclass, field
from typing import Any

Located = tuple[str, Any]
"""Where in its file a value stands, as a problem would name it, and the value."""
DISTILLING_FOLDER = "citemem-distilling"
"""A coding agent that serves as the distilling model runs in a folder of this name. Its sessions
hold citemem's own requests and replies, and are never imported."""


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
    remote: str | None = None
    """The URL of the directory's git remote, which names the project if the directory is gone."""
    parent: str | None = None
    """For a subagent: the session that delegated to it, and so wrote in the user's place."""
    forked_from: list[str] = field(default_factory=list)
    """The sessions that it goes on from, the nearest last. It may hold copies of their messages."""
    has_unlogged_text: bool = False
    """Whether the model read outside text that is left out of `messages`, such as a file."""

    @property
    def has_gaps(self) -> bool:
        """Whether the model may have read more than the session's own messages."""
        return self.has_unlogged_text or bool(self.parent or self.forked_from)

    def note_origin(self, session: str) -> None:
        if session != self.session and session not in self.forked_from:
            self.forked_from.append(session)

    @property
    def is_distillation(self) -> bool:
        return (self.directory or "").endswith(DISTILLING_FOLDER)
