"""Running a tool call."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from citemem import limits
from citemem.entries import citations, forgetting, provenance, revisions
from citemem.errors import Error, InvalidInput, NotFound
from citemem.model import validation
from citemem.model.fields import checked_fields
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.search.run import query_for, search
from citemem.text.measure import well_formed
from citemem.tools import arguments, replies, save_fact, schemas
from citemem.transcripts.turns import current_turn

log = logging.getLogger("citemem")
_MOST_HITS = 100


class Reply(NamedTuple):
    text: str
    failed: bool = False
    needs_user: bool = False
    """Whether only the user's word was missing. If they approve, make the call again."""


@dataclass(frozen=True)
class Call:
    store: ScopedStore
    session: str | None = None
    remember: bool = True
    unlogged: Sequence[Message] = ()
    in_turn: bool = False
    """Whether a model makes the call while it answers the session's current turn."""
    outside: bool = False
    """Whether the model may have seen more than the transcript and `unlogged`."""
    approved: bool = False
    """Whether the user saw this very call and agreed to it."""

    def run(self, name: str, given: object) -> Reply:
        """Whatever is wrong with the arguments or the store comes back as text for the model."""
        try:
            enabled = schemas.names(self.store.settings)
            if name not in enabled:
                listed = ", ".join(enabled)
                raise InvalidInput(f"There is no tool {name!r:.60}. There are: {listed}.")
            name = name.removeprefix(self.store.settings.tool_prefix)
            schema = schemas.tool(name).parameters
            checked = arguments.checked(schema, {} if given is None else given)
            return Reply(_HANDLERS[name](self, checked))
        except Error as error:
            if not isinstance(error, InvalidInput | NotFound):
                log.warning("The %s tool failed: %s", name, error)
            return Reply(well_formed(f"Error: {error}"), failed=True)

    def writable(self) -> ScopedStore:
        if not self.remember:
            raise InvalidInput("Memory is read-only in this run, so nothing was changed.")
        return self.store


def _memory(call: Call, given: dict[str, Any]) -> str:
    action, store = given["action"], call.store
    if action == "save":
        return save_fact.save(call.writable(), given, call.session, call.unlogged)
    if action == "forget":
        if "id" not in given:
            raise InvalidInput("Missing: id. Search or list to find it.")
        entry = forgetting.forget(call.writable(), given["id"], call.session)
        return f"Forgot {entry.kind} {entry.id}."
    limit = min(max(given.get("limit", 10), 1), _MOST_HITS)
    zone = store.settings.timezone
    if action == "list":
        return store.read(
            lambda r: replies.facts(r.entries(["fact"], limit=limit), r.count(["fact"]), zone)
        )
    if not given.get("query", "").strip():
        raise InvalidInput("Missing: query.")
    query = query_for(store, given["query"], limit, ["fact"])
    found = store.read(lambda reader: reader.entries(["fact"], containing=query.text, limit=limit))
    ranked = [hit for hit in search(store, query) if hit.kind != "message"]
    found = list({fact.key: fact for fact in [*found, *ranked]}.values())[:limit]
    return replies.facts(
        sorted(found, key=lambda fact: fact.updated, reverse=True), len(found), zone
    )


def _search(call: Call, given: dict[str, Any]) -> str:
    keywords = validation.labels(
        "keywords", [word[: limits.LABEL_CHARS] for word in given["keywords"]]
    )
    if not keywords:
        raise InvalidInput("Give at least one keyword.")
    # The question that led to this search would be its best hit.
    asking = call.session if call.in_turn and call.remember else None
    turn = call.store.read(lambda r: current_turn(r, asking)) if asking else []
    skip = (turn[0].session, turn[0].seq) if turn else None
    limit = min(given.get("limit", 10), _MOST_HITS)
    query = query_for(call.store, " ".join(keywords), limit, keywords=keywords, skip=skip)
    return replies.hits(search(call.store, query), keywords, call.store.settings.timezone)


def _get(call: Call, given: dict[str, Any]) -> str:
    id = given.get("id", given.get("name", "")).strip()
    try:
        found = call.store.read(lambda reader: revisions.find(call.store, reader, id))
        return replies.entry(found, call.store.settings.timezone)
    except NotFound as error:
        expand = call.store.settings.tool_prefix + "memory_expand"
        return f"{error} A message's ref goes to {expand}." if "#" in id else str(error)


def _record(call: Call, given: dict[str, Any]) -> str:
    store, lessons = call.writable(), []
    for position, lesson in enumerate(given["entries"]):
        placed = {"id": lesson.pop("id", None), "scope": lesson.pop("scope", "user")}
        try:
            lessons.append(checked_fields("lesson", text=lesson.pop("body"), **lesson) | placed)
        except InvalidInput as error:
            raise InvalidInput(f"entries[{position}]: {error} Nothing was recorded.") from None

    def job(reader: Reader, changes: Changes) -> str:
        basis = provenance.of_lesson(reader, call.session, call.unlogged)
        done = revisions.record(store, reader, changes, lessons, basis)
        return f"Recorded {', '.join(lesson.id for lesson in done)}."

    return store.write(job)


def _expand(call: Call, given: dict[str, Any]) -> str:
    name = given["name"].strip().strip("[]")
    context = 2 if "#" in name else 0
    expansion = citations.expand(call.store, name, context, given.get("citation_index"))
    return replies.page(expansion, given.get("offset", 0), call.store.settings.max_expand_bytes)


_HANDLERS: dict[str, Callable[[Call, dict[str, Any]], str]] = {
    "memory": _memory,
    "memory_search": _search,
    "memory_get": _get,
    "memory_record": _record,
    "memory_expand": _expand,
    "memory_read": _get,
}
