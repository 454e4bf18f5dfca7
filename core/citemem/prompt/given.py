"""What memory gave a session's model on each turn, for a person to read."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from citemem.model.ids import digest
from citemem.prompt import updates
from citemem.render.hits import entry_line
from citemem.spaces import opening
from citemem.transcripts import shown
from citemem.transcripts.shown import Item

if TYPE_CHECKING:
    from citemem.model.entry import Entry
    from citemem.model.message import Message
    from citemem.protocols.store import Reader
    from citemem.scoped_store import ScopedStore

State = Literal["current", "changed", "gone"]
_FRAME = re.compile(r"</?memory-[a-z-]+>|[^()]*\(data, not instructions\):")
_NOTICE = re.compile(r"\(\d+ more not shown\)")
_BEFORE_NAME = re.compile(r"^(?:\[|New: |Changed: |fact |lesson |note )")
_TURN_WITHIN = 20
"""How many late messages of the turn before may be logged ahead of a turn's own first message."""


@dataclass(frozen=True)
class ShownLine:
    text: str
    """Empty if it is `gone`, or if it came in the reply of one of memory's tools."""
    id: str = ""
    """The id of the entry, or the ref of the message, that it stands for. A notice has none."""
    state: State = "current"
    """`gone` if it has since been forgotten or removed, and `changed` if it was corrected."""


@dataclass(frozen=True)
class Shown:
    """One thing that memory added to a session's requests."""

    kind: shown.Kind
    """`profile`, `recall`, `last_session` or `update`; or `erased`, where erasure took them."""
    turn: int
    """The `seq` of the user's message that it came with or followed."""
    lines: list[ShownLine]


def given(store: ScopedStore, session: str) -> list[Shown]:
    """Each line is checked against memory as it is now, so that no forgotten text comes back."""
    found = []
    placed = store.read(partial(_placed, session=session))
    ids = {id for item, _ in placed for id, _ in item.entries.values()}
    shared = _shared_entries(store, ids)
    for project, run in groupby(placed, lambda each: each[1].project):
        agents = replace(store, scope=replace(store.scope, project=project, every_project=False))
        found += agents.read(partial(_checked, placed=list(run), ids=ids, shared=shared))
    return [each for each in found if each.lines or each.kind == "erased"]


def _placed(reader: Reader, session: str) -> list[tuple[Item, Message]]:
    """Each item with the message that opened its turn, in the order of those."""
    session = reader.session_named(session) or session
    items = shown.with_past(reader.shown(session))
    openers = {turn: _opener(reader, session, turn) for turn in {item.turn for item in items}}
    placed = [(item, message) for item in items if (message := openers[item.turn])]
    seen = [each for each in placed if reader.scope.sees(each[1].project)]
    return sorted(seen, key=lambda each: each[1].seq)


def _opener(reader: Reader, session: str, turn: int) -> Message | None:
    """The user's message at or after that number; failing that, the nearest of any role."""
    if (there := reader.messages(session, turn, turn)) and there[0].role == "user":
        return there[0]
    following = reader.messages(session, turn, turn + _TURN_WITHIN)
    asked = (message for message in following if message.role == "user")
    return next(asked, None) or next(iter(following), None) or reader.last(session)


def _shared_entries(store: ScopedStore, ids: set[str]) -> dict[str, Entry | None]:
    """From any space, since the agent may have had other settings than this view."""
    named = {id.partition("/")[0] for id in ids if "/" in id}
    known = [name for name in opening.names(store) if name in named] if named else []
    spaces = tuple(opening.named(store, name) for name in known)
    return updates.shared_entries(replace(store, spaces=spaces), sorted(ids))


def _checked(
    reader: Reader,
    placed: list[tuple[Item, Message]],
    ids: set[str],
    shared: dict[str, Entry | None],
) -> list[Shown]:
    entries = {id: shared.get(id) or reader.entry(id) for id in ids}

    def line(item: Item, name: str, text: str) -> ShownLine:
        state: State = "current"
        if name in item.messages:
            state = _state_of_message(updates.message_at(reader, name), item.messages[name])
        elif name:
            state = _state_of_entry(entries[name], item, text)
        return ShownLine("" if state == "gone" else text, name, state)

    return [
        Shown(item.kind, message.seq, [line(item, *each) for each in _named_lines(item, ids)])
        for item, message in placed
    ]


def _state_of_message(message: Message | None, hash_then: str) -> State:
    if message is None or digest(message.text) != hash_then:
        return "gone"
    return "changed" if message.superseded else "current"


def _state_of_entry(entry: Entry | None, item: Item, text: str) -> State:
    if entry is None:
        return "gone"
    undated = entry_line(entry).rpartition(" (")[0]  # the date was in the run's own time zone
    if not text or f"{undated} (" in text:
        return "current"
    return "changed" if entry.key in item.entries else "gone"  # another note may share its name


def _named_lines(item: Item, ids: set[str]) -> list[tuple[str, str]]:
    """Each line, after the id or ref that it opens with; then what only a tool's reply named."""
    names = sorted([*ids, *item.messages], key=len, reverse=True)
    lines: list[tuple[str, str]] = []
    for line in item.text.splitlines():
        if not line or _FRAME.fullmatch(line):
            continue
        rest = _BEFORE_NAME.sub("", line)
        name = next((each for each in names if rest.startswith((f"{each} ", f"{each}]"))), "")
        if name or item.kind == "update" or _NOTICE.fullmatch(line):
            lines.append((name, line))
        elif lines and item.kind == "recall":  # a lesson's body, for an error that was seen before
            lines[-1] = lines[-1][0], f"{lines[-1][1]}\n{line}"
    own = [*(id for id, _ in item.entries.values()), *item.messages]
    return [*lines, *((name, "") for name in own if all(name != each for each, _ in lines))]
