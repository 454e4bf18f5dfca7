"""What a process knows of a session that it is serving, beyond what the store holds."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from citemem.model.message import Message
from citemem.transcripts.history import Anchor
from citemem.transcripts.shown import Item
from citemem.transcripts.tool_calls import ToolCalls

_KEPT_OF_EACH_ROLE = 8
_KEPT_CHARS = 8000


class Cursor(NamedTuple):
    """A history is logged up to `anchor`, and the transcript then ended at `seq`."""

    anchor: Anchor
    seq: int


@dataclass(eq=False, repr=False)
class LiveSession:
    calls: ToolCalls = field(default_factory=ToolCalls)
    cursor: Cursor | None = None
    """Spares comparing a whole history with the transcript at each step."""
    admitted: Anchor | None = None
    """The last question at which the history was found to be this user's."""
    claims: list[tuple[str, str]] | None = None
    """The stored claims on the session's name, as they were read then."""
    needs_claim: bool = False
    """Whether the store has yet to be told that this user asked it."""
    refused: set[str] = field(default_factory=set)
    """Hashes of the questions that other users were refused in this session."""
    unlogged: list[Message] = field(default_factory=list)
    """Where no transcript is kept, just enough to tell whose word a saved fact is."""
    saw_outside_text: bool = False
    """Whether the model was shown any that no transcript holds. The store is told too."""
    shown: list[Item] = field(default_factory=list)
    """The record of what the session was shown."""
    is_saved: bool = False
    """Whether the store has all of `shown`."""
    replies: list[str] = field(default_factory=list)
    """What memory's tools have answered since the last step."""
    ran_without_memory: bool = False
    """Whether memory could not be read for the latest step."""

    def note_unlogged(self, drafts: list[Message]) -> None:
        known = [*self.unlogged, *(replace(m, text=m.text[:_KEPT_CHARS]) for m in drafts)]
        by_role = ([m for m in known if m.role == r] for r in ("assistant", "tool", "user"))
        kept = {id(m) for messages in by_role for m in messages[-_KEPT_OF_EACH_ROLE:]}
        self.unlogged = [m for m in known if id(m) in kept]  # a "yes" must follow its question
