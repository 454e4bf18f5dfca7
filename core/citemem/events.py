"""What `on_event` is given. Events hold ids, counts and times, and never any text."""

from dataclasses import dataclass
from typing import Literal

from citemem.model.entry import Standing

Via = Literal["turn", "search", "tool"]
Step = Literal["recall", "search", "log", "tool", "distill", "embed", "space"]
Action = Literal["forget", "erase", "erase_session", "erase_user"]


@dataclass(frozen=True, kw_only=True)
class Event:
    """Every field is of one of JSON's types."""

    kind: str
    user: str | None
    project: str | None
    session: str | None
    started: float
    """In seconds since the epoch."""
    seconds: float


@dataclass(frozen=True, kw_only=True)
class RecallEvent(Event):
    """Memory was looked in: for a turn, by `Memory.search`, or by a model's tool."""

    kind: Literal["recall"] = "recall"
    via: Via
    ids: list[str]
    """Of what was found: a message's ref, or an entry's id as in `SaveEvent`."""
    count: int


@dataclass(frozen=True, kw_only=True)
class SaveEvent(Event):
    """An entry was written, by any route. `session` is the last that it cites."""

    kind: Literal["save"] = "save"
    id: str
    """For a note, whose id is its name, this is its `key`, a hash."""
    entry_kind: str
    rev: int
    standing: Standing


@dataclass(frozen=True, kw_only=True)
class RemovalEvent(Event):
    """Something was forgotten, by any route, or erased."""

    kind: Literal["removal"] = "removal"
    action: Action
    ids: list[str]
    """As in `RecallEvent`. Empty for a whole session or user."""
    entries: int
    messages: int
    """How many were erased. Forgetting only hides."""


@dataclass(frozen=True, kw_only=True)
class RefusalEvent(Event):
    """A model's tool call, or its proposal in a pass, changed nothing."""

    kind: Literal["refusal"] = "refusal"
    via: Literal["tool", "pass"]
    reason: str
    """One of citemem's own fixed phrases."""


@dataclass(frozen=True, kw_only=True)
class PassEvent(Event):
    """One call of the distilling model. A pass that tidies has no `session`."""

    kind: Literal["pass"] = "pass"
    changes: int
    refused: int
    bytes_in: int
    bytes_out: int
    error: str | None
    """Why it failed, in citemem's own words."""


@dataclass(frozen=True, kw_only=True)
class OutageEvent(Event):
    """Something failed, and the work went on without it."""

    kind: Literal["outage"] = "outage"
    step: Step
    """With "recall", a turn ran without memory."""
    error: str
    """The name of the exception's class. Its message may hold text, and goes only to the log."""
