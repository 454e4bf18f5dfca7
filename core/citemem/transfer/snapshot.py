"""All that a store holds for one user, as plain values."""

from dataclasses import dataclass, field, replace
from typing import get_args

from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.link import Link, link_keys
from citemem.model.message import Message
from citemem.model.scope import Scope
from citemem.protocols.store import Reader, Table
from citemem.scoped_store import ScopedStore
from citemem.spaces import opening


@dataclass
class Snapshot:
    user: str | None = None
    entries: list[Entry] = field(default_factory=list)
    """The revisions that have ended, oldest first, and then the current ones."""
    sessions: dict[str, list[Message]] = field(default_factory=dict)
    links: dict[str, Link] = field(default_factory=dict)
    state: dict[tuple[Table, str], Json] = field(default_factory=dict)
    passes: list[Json] = field(default_factory=list)
    space: str | None = None
    """Set if it is a shared space's, and no user's."""


def every_part(store: ScopedStore) -> list[ScopedStore]:
    """The views of a store's owner, of each user, and of each space within it."""
    if store.space_name:
        return [store]
    users = [replace(store, scope=Scope(user)) for user in [None, *store.backend.users()]]
    return [*users, *(opening.within(store, name).store for name in opening.names_within(store))]


def of_store(store: ScopedStore) -> Snapshot:
    whole = replace(store.scope, project=None, every_project=True)
    return replace(store.backend.read(whole, take), space=store.space_name)


def for_space(whole: Snapshot) -> Snapshot:
    """What a space may take in. Of a user's memory, that is no history and no word of theirs."""
    if whole.space:
        return replace(whole, sessions={}, passes=[])
    bare: Json = {"citations": [], "project": None, "wording": "", "said": None}
    bare |= {"metadata": {}} if whole.user else {}
    fit = (e for e in whole.entries if not e.ended and e.standing in ("confirmed", "learned"))
    return Snapshot(entries=[replace(entry, **bare) for entry in fit])


def take(reader: Reader) -> Snapshot:
    """The reader must see every project."""
    names = dict.fromkeys(session.id for session in reversed(reader.sessions()))
    return Snapshot(
        reader.scope.user,
        [*reader.history(), *reversed(reader.entries(ENTRY_KINDS))],
        {name: [message.whole for message in reader.messages(name)] for name in names},
        dict(sorted(reader.links().items())),
        {
            (table, key): record
            for table in get_args(Table)
            if table not in ("projects", "renames", "turns")  # these hold only for this store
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
    own_keys = link_keys(entries)
    current = [entry for entry in whole.entries if not entry.ended]
    # A link to a missing entry hides sentences, so those of entries that stay behind are left out.
    elsewhere = link_keys(current) - own_keys
    exported = {(name, message.seq) for name, own in sessions.items() for message in own}
    links = {}
    for key, link in whole.links.items():
        here = link.keeping(lambda session, seq: (session, seq) in exported)
        if key in own_keys or link.entry_key in own_keys:
            links[key] = here
        elif key not in elsewhere and (here.marks or here.turns):
            links[key] = Link(superseded=link.superseded, marks=here.marks, turns=here.turns)
    wanted = {state_key(name, own) for name in sessions for own in (None, project)}
    state = {
        (table, key): record
        for (table, key), record in whole.state.items()
        if key in wanted or table in ("counters", "outdated")
    }
    passes = [record for record in whole.passes if record.get("project") == project]
    return Snapshot(whole.user, entries, sessions, links, state, passes, whole.space)
