"""Running a tool call."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from citemem import limits
from citemem.entries import citations, exposure, revisions
from citemem.errors import Error, InvalidInput, NotFound, StoreError
from citemem.index.document import CALLS, FROM_TOOL
from citemem.index.filters import filter_of
from citemem.model import validation
from citemem.model.entry import Hit
from citemem.model.message import Message
from citemem.protocols.retriever import Query
from citemem.protocols.store import Reader
from citemem.reporting import Reporter
from citemem.scoped_store import ScopedStore
from citemem.search.query.analysis import skipped_keys
from citemem.search.run import query_for, search
from citemem.text.measure import well_formed
from citemem.tools import arguments, replies, schemas, writes
from citemem.tools.replies import Reply
from citemem.transcripts import gaps
from citemem.transcripts.turns import current_turn

log = logging.getLogger("citemem")
_MOST_HITS = 100
_MOST_DATED = 2000
_NEEDS_USER, _INVALID = "it needs the user's word", "the call is not valid or not allowed"


@dataclass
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
    report: Reporter = field(init=False)

    def __post_init__(self) -> None:
        self.report = self.store.reporter(self.session)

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
            return _HANDLERS[name](self, checked)
        except Error as error:
            needs_user = isinstance(error, writes.NeedsUser)
            if isinstance(error, InvalidInput | NotFound):
                self.report.refusal("tool", _NEEDS_USER if needs_user else _INVALID)
            else:
                log.warning("The %s tool failed: %s", name, error)
                self.report.outage("tool", error)
            return Reply(well_formed(f"Error: {error}"), failed=True, needs_user=needs_user)

    def seen(self, reader: Reader) -> exposure.Exposure:
        found = exposure.in_session(reader, self.store.settings, self.session, self.unlogged)
        return replace(found, has_gaps=found.has_gaps or self.outside, approved=self.approved)

    def showing(self, hits: Sequence[Hit], text: str) -> Reply:
        """The reply that shows these hits. No transcript holds it, so outside text is recorded."""
        self.report.recall("tool", hits)
        session, settings = self.session, self.store.settings
        if session is None or not self.remember:
            return Reply(text)
        has_wording = any(hit.kind != "message" and hit.wording for hit in hits)

        def is_first(reader: Reader) -> bool:
            if gaps.is_marked(reader, session):
                return False
            return has_wording or exposure.any_outside(reader, settings, hits)

        if self.store.read(is_first):
            try:
                self.store.write(lambda reader, changes: gaps.mark(changes, session))
            except StoreError as error:  # a store that is read-only can still be searched
                log.warning("Outside text was shown, and that could not be recorded: %s", error)
        return Reply(text)

    def writable(self) -> ScopedStore:
        if self.store.space_name:
            raise InvalidInput("A shared space can only be read, so nothing was changed.")
        if not self.remember:
            raise InvalidInput("Memory is read-only in this run, so nothing was changed.")
        return self.store


def _memory(call: Call, given: dict[str, Any]) -> Reply:
    action, store = given["action"], call.store
    if action == "save":
        return writes.save(call.writable(), given, call.seen)
    if action == "forget":
        if "id" not in given:
            raise InvalidInput("Missing: id. Search or list to find it.")
        return writes.forget(call.writable(), given, call.session, call.seen)
    limit = min(max(given.get("limit", 10), 1), _MOST_HITS)
    if action == "list":
        found, total = store.read(lambda r: (r.entries(["fact"], limit=limit), r.count(["fact"])))
    elif not given.get("query", "").strip():
        raise InvalidInput("Missing: query.")
    else:
        query = query_for(store, given["query"], limit, ["fact"])
        found = store.read(lambda r: r.entries(["fact"], containing=query.text, limit=limit))
        ranked = [hit for hit in search(store, query, spaces=True) if hit.kind != "message"]
        found = list({fact.key: fact for fact in [*found, *ranked]}.values())[:limit]
        found.sort(key=lambda fact: fact.updated, reverse=True)
        total = len(found)
    return call.showing(found, replies.facts(found, total, store.settings.timezone))


def _search(call: Call, given: dict[str, Any]) -> Reply:
    keywords = validation.labels(
        "keywords", [word[: limits.LABEL_CHARS] for word in given["keywords"]]
    )
    zone = call.store.settings.timezone
    period = filter_of(zone, since=given.get("since"), until=given.get("until"))
    if not keywords and not period:
        raise InvalidInput("Give at least one keyword, or a date.")
    # The question that led to this search would be its best hit.
    asking = call.session if call.in_turn and call.remember else None
    turn = call.store.read(lambda r: current_turn(r, asking)) if asking else []
    skip = (turn[0].session, turn[0].seq) if turn else None
    limit = min(given.get("limit", 10), _MOST_HITS)
    query = query_for(
        call.store, " ".join(keywords), limit, keywords=keywords, skip=skip, filter=period
    )
    if keywords:
        found = search(call.store, query, spaces=True)
    else:
        found = call.store.read(partial(_latest, query))
    return call.showing(found, replies.hits(found, keywords, zone))


def _latest(query: Query, reader: Reader) -> list[Hit]:
    """What was last said in the query's period, without tool output."""
    index, span = reader.index, query.filter and query.filter.span
    skipped = skipped_keys(query.skip, index)
    keys = index.during(*span, query.kinds, _MOST_DATED) if span else []
    traits = index.traits([key for key in keys if key not in skipped])
    spoken = [key for key in keys if key in traits and not traits[key][2] & (FROM_TOOL | CALLS)]
    return list(index.hits(spoken[: query.limit]).values())


def _get(call: Call, given: dict[str, Any]) -> Reply:
    id = given.get("id", given.get("name", "")).strip()
    try:
        found = revisions.get(call.store, id)
    except NotFound as error:
        hint = f" A message's ref goes to {call.store.settings.tool_prefix}memory_expand."
        return Reply(f"{error}{hint}" if "#" in id else str(error))
    return call.showing([found], replies.entry(found, call.store.settings.timezone))


def _record(call: Call, given: dict[str, Any]) -> Reply:
    return writes.record(call.writable(), given["entries"], call.seen)


def _expand(call: Call, given: dict[str, Any]) -> Reply:
    name = given["name"].strip().strip("[]")
    context = 2 if "#" in name else 0
    expansion = citations.expand(call.store, name, context, given.get("citation_index"))
    page = replies.page(expansion, given.get("offset", 0), call.store.settings)
    return call.showing(expansion, page)


_HANDLERS: dict[str, Callable[[Call, dict[str, Any]], Reply]] = {
    "memory": _memory,
    "memory_search": _search,
    "memory_get": _get,
    "memory_record": _record,
    "memory_expand": _expand,
    "memory_read": _get,
}
