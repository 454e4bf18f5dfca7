"""Running passes: read a window, ask the model with no lock held, then apply what holds up."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest

from citemem import clock
from citemem.distill import cursors, reply, request
from citemem.distill.apply import Applying, Refused
from citemem.distill.completion import Completion
from citemem.distill.cursors import Cursor
from citemem.errors import InvalidInput
from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Session
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.search.run import query_for, search
from citemem.text.measure import size, well_formed
from citemem.text.secrets import redact

log = logging.getLogger("citemem")
_READ_AHEAD = 2000
_RELATED = 30
_MAX_QUERIES = 20


@dataclass(frozen=True)
class Pass:
    """One call of the model. With `at`, these are the fields of a line in the distillation log."""

    session: str
    project: str | None
    start: int
    end: int
    bytes_in: int
    bytes_out: int = 0
    changes: list[Json] = field(default_factory=list)
    """Each has `action`, `kind`, `id` and `rev`. Erasing the entry removes `id`."""
    refused: list[Json] = field(default_factory=list)
    """Each has a `reason`, and until any erasure the proposal's `summary` and `quote`."""
    error: str | None = None
    """Why the pass failed. With none, and no changes, there was nothing to remember."""
    detail: str = ""
    """The start of the reply or exception behind an error, until any erasure."""


def distill(store: ScopedStore, model: Completion, session: str | None = None) -> list[Pass]:
    """An explicit run, which retries a failed session at once instead of after its back-off."""
    if not callable(model):
        raise InvalidInput("The model must be a function from the prompt's text to the reply's.")
    name = None if session is None else label("session", session)
    return [
        done
        for each, _ in store.read(lambda reader: cursors.pending(reader, name))
        for done in passes(store, model, each, respect_backoff=False)
    ]


def passes(
    store: ScopedStore, model: Completion, session: Session, *, respect_backoff: bool
) -> Iterator[Pass]:
    """Distils a session's windows in order until one fails. Skips a session that is leased."""
    store = replace(store, scope=replace(store.scope, project=session.project, every_project=False))
    with store.backend.lease(store.scope, state_key(session.id, session.project)) as held:
        while held and (
            work := store.read(lambda reader: _next_window(store, reader, session, respect_backoff))
        ):
            done = _run_pass(store, model, session, *work)
            if done is None:
                return
            if done.error:
                log.warning("Distilling session %s failed: %s", session.id, done.error)
            if done.bytes_in:
                yield done
            if done.error:
                return


def _next_window(
    store: ScopedStore, reader: Reader, session: Session, respect_backoff: bool
) -> tuple[Cursor, request.Window] | None:
    cursor = cursors.read(reader, session.id, session.project)
    if cursor.done >= session.last_seq or (respect_backoff and not cursor.is_due):
        return None
    through = min(cursor.done + _READ_AHEAD, session.last_seq)
    ahead = reader.messages(session.id, cursor.done + 1, through)
    new = [m for m in ahead if m.project == session.project and not m.hidden]
    offset = cursor.offset if new and new[0].seq == cursor.done + 1 else 0
    return cursor, request.window(new, offset, through, store.settings.distill_tokens)


def _run_pass(
    store: ScopedStore, model: Completion, session: Session, cursor: Cursor, window: request.Window
) -> Pass | None:
    """None if the session was erased, or another pass got there first."""
    sent, shown = window.messages, []
    proposals: list[reply.Proposal] = []
    record = Pass(session.id, session.project, cursor.done + 1, window.done, 0)
    if sent:
        shown = request.entries_that_fit(
            _related_entries(store, window), store.settings.distill_tokens
        )
        text = request.render(window.lines, shown, store.settings.kinds)
        record = replace(record, start=sent[0].seq, end=sent[-1].seq, bytes_in=size(text))
        record, proposals = _ask(model, text, record)

    def job(reader: Reader, changes: Changes) -> Pass | None:
        current = cursors.read(reader, session.id, session.project)
        if current != cursor or not reader.last(session.id):
            return None
        moved = cursor.failed() if record.error else Cursor(window.done, window.offset)
        cursors.write(changes, session.id, session.project, moved)
        if not sent:
            return record
        now = {m.seq: m for m in reader.messages(session.id, record.start, record.end)}
        unchanged = [message for message in sent if now.get(message.seq) == message]
        # If anything that the model saw has gone meanwhile, its words must not reach the log.
        intact = unchanged == sent and all(reader.entry(entry.id) for entry in shown)
        done = replace(record, changes=[], refused=[], detail=record.detail if intact else "")
        applying = Applying(store, reader, changes, unchanged, shown)
        for proposal in proposals:
            try:
                done.changes.append(applying.apply(proposal))
            except Refused as refusal:
                words = {
                    "summary": _log_excerpt(proposal.summary),
                    "quote": _log_excerpt(proposal.quote),
                }
                done.refused.append({"reason": str(refusal), **(words if intact else {})})
        changes.passes.append({"at": clock.iso(clock.now()), **asdict(done)})
        return done

    return store.write(job)


def _ask(model: Completion, text: str, record: Pass) -> tuple[Pass, list[reply.Proposal]]:
    try:
        answer = model(text)
    except Exception as error:
        failure = f"the model raised {type(error).__name__}"
        return replace(record, error=failure, detail=_log_excerpt(str(error))), []
    record = replace(record, bytes_out=size(well_formed(str(answer))))
    try:
        return record, reply.proposals(answer)
    except reply.BadReply as error:
        return replace(record, error=str(error), detail=_log_excerpt(str(answer))), []


def _related_entries(store: ScopedStore, window: request.Window) -> list[Entry]:
    """Search hits for the messages, then the newest entries, as a correction may share no word."""
    user_texts = [m.text for m in window.messages if m.role == "user"] or window.lines
    step = math.ceil(len(user_texts) / _MAX_QUERIES)
    texts = [" ".join(user_texts[at : at + step]) for at in range(0, len(user_texts), step)]
    found = [search(store, query_for(store, t, _RELATED, ENTRY_KINDS)) for t in texts]
    ranked = [hit for rank in zip_longest(*found) for hit in rank if isinstance(hit, Entry)]
    newest = store.read(lambda reader: reader.entries(store.settings.kinds, limit=_RELATED))
    return list({entry.key: entry for entry in [*ranked, *newest]}.values())


def _log_excerpt(text: str) -> str:
    return redact(well_formed(text[:30_000]))[:300]
