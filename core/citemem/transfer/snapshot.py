"""All that a store holds for one user, as plain values."""

from dataclasses import dataclass, field
from typing import get_args

from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Message
from citemem.protocols.store import Reader, Table, Turn


@dataclass
class Snapshot:
    user: str | None = None
    entries: list[Entry] = field(default_factory=list)
    """The revisions that have ended, oldest first, and then the current ones."""
    sessions: dict[str, list[Message]] = field(default_factory=dict)
    ties: dict[str, list[Turn]] = field(default_factory=dict)
    state: dict[tuple[Table, str], Json] = field(default_factory=dict)
    passes: list[Json] = field(default_factory=list)


def take(reader: Reader) -> Snapshot:
    """The reader must see every project."""
    names = dict.fromkeys(session.id for session in reversed(reader.sessions()))
    return Snapshot(
        reader.scope.user,
        [*reader.history(), *reversed(reader.entries(ENTRY_KINDS))],
        {name: reader.messages(name) for name in names},
        dict(sorted(reader.ties().items())),
        {
            (table, key): record
            for table in get_args(Table)
            for key, record in sorted(reader.state(table).items())
        },
        reader.passes(),
    )


def of_project(whole: Snapshot, project: str) -> Snapshot:
    """One project's own entries and messages, and the records about them."""
    sessions = {
        name: own
        for name, messages in whole.sessions.items()
        if (own := [message for message in messages if message.project == project])
    }
    entries = [entry for entry in whole.entries if entry.project == project]
    own_keys = {entry.key for entry in entries}
    # A turn linked to a missing entry counts as forgotten, so such links are left out.
    elsewhere = {entry.key for entry in whole.entries if not entry.ended} - own_keys
    ties = {
        key: here
        for key, turns in whole.ties.items()
        if (here := [turn for turn in turns if turn[0] in sessions]) or key in own_keys
        if key not in elsewhere
    }
    wanted = {state_key(name, own) for name in sessions for own in (None, project)}
    state = {
        (table, key): record
        for (table, key), record in whole.state.items()
        if key in wanted or table in ("counters", "outdated")
    }
    passes = [record for record in whole.passes if record.get("project") == project]
    return Snapshot(whole.user, entries, sessions, ties, state, passes)
